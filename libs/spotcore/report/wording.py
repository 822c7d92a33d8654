"""A comparison's answer in words."""

from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design

FEW_SAMPLES = 4  # in a group; with fewer, finding nothing says little


def headline(comparison: Comparison, row_noun: str = "spots") -> str:
    """The answer in one line. ``row_noun`` is what the rows are called."""
    groups = comparison.design.groups
    count = f"{len(comparison.log2_volumes):,} {row_noun}"
    hits = len(comparison.hits)
    if len(groups) == 1:
        return f"{count} measured, with one group and so nothing to compare"
    between = f"between {groups[1]} and {groups[0]}" if len(groups) == 2 else f"among the {len(groups)} groups"
    if not comparison.tested and not hits:
        return f"Fold changes of {count} {between}, without p-values"
    anywhere = len(comparison.hit_spots)
    question = comparison.design.question
    if not question.factor and not question.contrasts:  # every contrast is then one between groups
        hits = anywhere
    if anywhere > hits:
        counts = comparison.all_hits["contrast"].value_counts()
        where = f"in {counts.index[0]}" if len(counts) == 1 else "in at least one contrast"
        return f"{anywhere:,} of {count} {'differs' if anywhere == 1 else 'differ'} {where}"
    if not hits:
        return f"None of {count} differs significantly {between}"
    return f"{hits:,} of {count} {'differs' if hits == 1 else 'differ'} {between}"


def true_sizes(design: Design) -> str:
    """The number of independent samples in each group."""
    return "n = " + ", ".join(f"{size} ({group})" for group, size in zip(design.groups, design.sizes, strict=True))


def explanation(comparison: Comparison) -> str:
    """The sentences under the headline: the hits by direction or contrast, and how far to trust them."""
    design = comparison.design
    hits = comparison.hits
    if len(design.groups) == 1:
        return "A comparison needs two groups in the sheet."
    sentences = []
    if len(hits) and len(design.groups) == 2:
        higher = int((hits["log2_fold_change"] > 0).sum())
        sentences.append(f"In {design.groups[1]}: {higher:,} higher, {len(hits) - higher:,} lower.")
    if len(comparison.all_hits) and len(design.contrasts) > 1:
        counts = comparison.all_hits["contrast"].value_counts()
        parts = [f"{counts[test.name]:,} in {test.name}" for test in design.contrasts if test.name in counts]
        sentences.append(f"Hits: {'; '.join(parts)}.")
    if len(comparison.all_hits):
        sentences.append(f"A hit needs {comparison.criteria.words}. {comparison.error_words}")
    elif comparison.tested:
        sentences.append(f"None passes {comparison.criteria.words}.")
        if design.sizes.min() < FEW_SAMPLES:
            sentences.append(
                "With so few samples only very large changes could, so this does not show that there are none."
            )
    unreplicated = [group for group, size in zip(design.groups, design.sizes, strict=True) if size == 1]
    if unreplicated:
        sentences.append(
            f"There is only one sample in {' and in '.join(unreplicated)}. One sample cannot show how much a spot "
            "varies by chance, so a comparison with it has fold changes but no p-values."
        )
    elif not comparison.tested:
        sentences.append(f"With {' and '.join(design.blocks)} in the model, no sample is left to show the variation.")
    return " ".join(sentences)
