"""What the columns of a workbook mean, in words for whoever it is sent to."""

from spotcore.stats.comparison import Comparison

MEANINGS = {
    "spot": "The spot's number, or the row's name in the input.",
    "name": "The name that the spot was given.",
    "protein": "What mass spectrometry found, the best score first. Contaminants are named only if nothing else is.",
    "accession": "The database entry of the protein.",
    "note": "What a reviewer wrote of the spot.",
    "tags": "The tags that the spot was given.",
    "contrast": "What is compared: 'b vs a' is b over a. 'any group' tests all groups at once, and has no fold change.",
    "fold_change": "Signed: 2 is twice as much, and -2 half as much. It comes from the linear model of the logs, so it "
    "need not equal the ratio of the means.",
    "log2_fold_change": "The same change as log2: 1 is twice as much, and -1 half as much.",
    "difference": "The difference of logs whose base is unknown.",
    "ci_low": "The lower end of the 95% confidence interval of log2_fold_change.",
    "ci_high": "The upper end of that interval.",
    "statistic": "Moderated t; moderated F for a test of several groups.",
    "p_value": "The chance of so large a difference if there were none. Empty where a side has under two samples.",
    "q_value": "The false discovery rate (Benjamini-Hochberg) at which this spot would be a hit in its contrast.",
    "samples": "The number of independent samples that have a value.",
    "only_in": "The groups that have this row, where another lacks it wholly.",
    "x": "Pixels from the left of the reference gel.",
    "y": "Pixels from the top of the reference gel.",
    "pi": "Isoelectric point, read off the gel.",
    "mw": "Molecular weight, read off the gel, in the unit of the markers.",
    "pi_extrapolated": "Whether the spot lies beyond the last pI marker.",
    "mw_extrapolated": "Whether the spot lies beyond the last MW marker.",
    "cautions": "Reasons not to take the spot's numbers at face value, the gravest first.",
    "sigma_x": "The spot's width, as a standard deviation in pixels.",
    "sigma_y": "Its height, likewise.",
    "overlap": "The share of the signal under the spot that belongs to its neighbours.",
    "kind": "'spot', or 'band' for a broad band or smear.",
    "fit": "How the fit of its shape ended: 'converged', 'at_bound' or 'unconverged'.",
    "mean_volume": "The mean normalised volume on all images. Volume is signal above background, summed over pixels.",
    "measured": "The number of images on which the spot is three standard errors or more above zero.",
    "below_detection": "The number on which it is not.",
    "saturated": "The number on which its top is clipped.",
    "off_gel": "The number on which its place is missing or damaged.",
    "outline": "A polygon around the spot on the reference gel: x y x y and so on.",
    "protein_probability": "How much its texture looks like protein, and not like an artefact, from 0 to 1.",
    "loading": "What the image's volumes were divided by.",
    "alignment_score": "The image's correlation with the other gels around their spots; above 0.5 is good.",
    "reason": "Why a shape is not counted as a spot.",
    "rank": "The protein's place among those of its spot: by score, with contaminants last.",
    "contaminant": "Whether it is keratin or trypsin, or the search flagged it.",
}


def column_meanings(comparison: Comparison, value_name: str) -> dict[str, str]:
    """By column. ``value_name`` says what the groups' means are of, such as 'normalised volume'."""
    criteria = comparison.criteria
    samples = comparison.design.samples
    meanings = {**MEANINGS, "hit": f"True for {criteria.words}. {comparison.error_words}"}
    for name in {*samples["group"], *(samples["group"] + ":" + samples["level"])}:
        meanings[f"mean_{name}"] = f"The mean {value_name} in {name}, after technical replicates were averaged."
        meanings[f"cv_{name}"] = f"The standard deviation in {name}, as a share of the mean."
    return meanings
