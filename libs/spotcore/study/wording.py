"""A study's answer in words."""

from spotcore.study.results import FALSE_DISCOVERY_RATE, Study


def headline(study: Study) -> str:
    groups, spots, hits = study.design.groups, len(study.spots), len(study.hits)
    if len(groups) == 1:
        return f"{spots:,} spots measured, with one group and so nothing to compare"
    between = f"between {groups[1]} and {groups[0]}" if len(groups) == 2 else f"among the {len(groups)} groups"
    if not study.tested:
        return f"Fold changes of {spots:,} spots {between}, without p-values"
    if not hits:
        return f"None of {spots:,} spots differs significantly {between}"
    return f"{hits:,} of {spots:,} spots {'differs' if hits == 1 else 'differ'} {between}"


def explanation(study: Study) -> str:
    design, hits = study.design, study.hits
    if len(design.groups) == 1:
        return "The volumes are in volumes.csv. A comparison needs two groups in the sheet."
    sentences = []
    if len(hits) and len(design.groups) == 2:
        higher = int((hits["log2_fold_change"] > 0).sum())
        sentences.append(f"In {design.groups[1]}: {higher:,} higher, {len(hits) - higher:,} lower.")
    if len(hits):
        sentences.append(f"Up to about {FALSE_DISCOVERY_RATE:.0%} of such hits are expected to be chance.")
    elif study.tested:
        sentences.append(f"No spot passes a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}.")
        if design.sizes.min() < 4:
            sentences.append(
                "With so few samples only very large changes could, so this does not show that there are none."
            )
    if single := [group for group, size in zip(design.groups, design.sizes, strict=True) if size == 1]:
        sentences.append(
            f"There is only one sample in {' and in '.join(single)}. One sample cannot show how much a spot varies "
            "by chance, so a comparison with it has fold changes but no p-values."
        )
    elif not study.tested:
        sentences.append(f"With {' and '.join(design.blocks)} in the model, no sample is left to show the variation.")
    return " ".join(sentences)
