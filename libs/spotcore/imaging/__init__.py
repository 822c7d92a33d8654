"""Operations on plain images, which know nothing of gels or arrays.

`filters` smooths, shrinks and fills; `peaks` finds spot-like places; `resampling` reads an image at other positions.
`frame.Frame` converts between a scan's pixels and the coarser ones in which it is analysed. Images are rows x
columns; positions are (x, y), with pixel centres at whole numbers.
"""

__all__ = ["filters", "frame", "peaks", "resampling"]
