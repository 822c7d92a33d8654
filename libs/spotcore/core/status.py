"""What every measurement says of itself."""

from enum import StrEnum

DETECTION_LIMIT = 3.0  # standard errors, from which something counts as measured


class Status(StrEnum):
    """Whether a volume can be taken at face value. Only ``off_gel`` has no number."""

    MEASURED = "measured"
    BELOW_DETECTION = "below_detection"
    SATURATED = "saturated"
    OFF_GEL = "off_gel"
