import pytest

from spotcore import SpotcoreError
from spotcore.core.writing import write_table
from spotcore.study.inputs.identifications import IdentificationReader, protein_names, read_identifications
from spotcore.study.inputs.wells import Wells, well_in

MASCOT = """"Header","--------------------------------------------------------"

"Search title","{title}"
"Peak list data path","D:\\ms\\{file}.mgf"

"Protein hits","--------------------------------------------------------"

prot_hit_num,prot_acc,prot_desc,prot_score,prot_mass,prot_matches,prot_sequences,pep_query,pep_seq
1,"K2C1_HUMAN","Keratin, type II cytoskeletal 1 OS=Homo sapiens OX=9606",900,66170,20,12,5,AEAESLYQSK,"emPAI",1.2
1,,,,,,,6,SLDLDSIIAEVK
2,"A1AT_HUMAN","Alpha-1-antitrypsin OS=Homo sapiens",95,46878,3,2,9,SVLGQLGITK
3,"ENOA_HUMAN","Alpha-enolase OS=Homo sapiens",410,47481,9,7,11,YISPDQLADLYK
3,"ENOA_HUMAN","Alpha-enolase OS=Homo sapiens",410,47481,9,7,12,IGAEVYHNLK

"Peptide matches not assigned to protein hits","-----"

,,,,,,,14,LLSK
"""
MZTAB = """MTD|mzTab-version|1.0.0
MTD|protein_search_engine_score[1]|[MS, MS:1001330, X!Tandem:expect, ]
MTD|ms_run[1]-location|file:///data/P1_A01.mzML
MTD|ms_run[2]-location|file:///data/P2_A01.mzML

PRH|accession|description|search_engine_score[1]_ms_run[1]|search_engine_score[1]_ms_run[2]
PRT|P60709|Actin, cytoplasmic 1|1e-3|null
PRT|P06733|Alpha-enolase|1e-40|null
PRT|DECOY_P1|null|1e-50|null
PRT|P00761|Trypsin|null|1e-9
""".replace("|", "\t")
MAXQUANT = """Majority protein IDs!Protein names!Fasta headers!Peptides!\
Peptides spot7!Peptides blank!Peptides P2-A1!Reverse
P06733!!sp|P06733|ENOA_HUMAN Alpha-enolase OS=Homo sapiens!9!9!0!1!
CON__P02768-1;P02768!Serum albumin!!20!2!1!20!
CON__P35527!!!30!30!4!0!
REV__Q1!!!3!3!0!0!+
""".replace("!", "\t")


def read(path, text=None):
    if text:
        path.write_text(text)
    reader = IdentificationReader({7, 8, 9}, lambda: Wells(path, {(1, "A1"): 8, (2, "A1"): 9}))
    table = reader.read(path)
    return table, protein_names(table).to_dict(), reader.notes


def test_a_folder_of_mascot_exports(tmp_path):
    (tmp_path / "F001.csv").write_text(MASCOT.format(title="Liver, spot 7", file="run"))
    (tmp_path / "F002.csv").write_text(MASCOT.format(title="Submitted by daemon", file="plate2_a01"))
    (tmp_path / "F003.csv").write_text(MASCOT.format(title="wash", file="wash"))
    table, names, notes = read(tmp_path)
    assert names == dict.fromkeys([7, 9], "Alpha-enolase; Alpha-1-antitrypsin")
    assert table[:3][["accession", "rank", "contaminant"]].to_numpy().tolist() == [
        ["ENOA_HUMAN", 1, False],
        ["A1AT_HUMAN", 2, False],
        ["K2C1_HUMAN", 3, True],
    ]
    assert any("F003.csv" in note and "wash" in note for note in notes)
    write_table(tmp_path / "stored.csv", table)
    assert read_identifications(tmp_path / "stored.csv").equals(table)


def test_mztab_with_a_score_that_is_better_when_lower(tmp_path):
    assert read(tmp_path / "all.mzTab", MZTAB)[1] == {
        8: "Alpha-enolase; Actin, cytoplasmic 1",
        9: "Trypsin (contaminant)",
    }


def test_protein_groups(tmp_path):
    with_long_cell = MAXQUANT.replace("REV__Q1", "REV__Q1" + ";1234" * 50_000)
    table, names, _ = read(tmp_path / "proteinGroups.txt", with_long_cell)
    assert names == {7: "Alpha-enolase; Serum albumin", 9: "Serum albumin; Alpha-enolase"}
    assert list(table["accession"][table["contaminant"]]) == ["CON__P35527"]


def test_a_name_is_preferred_to_an_accession_and_the_user_decides_what_contaminates(tmp_path):
    rows = [
        "spot;Protein;Description;Score;Contaminant",
        "7;P60709;Actin;9,5;",
        "7;P04264;Keratin 1;80;no",
        "8,0;P06733;;1;",
    ]
    assert read(tmp_path / "ms.csv", "\n".join(rows))[1] == {7: "Keratin 1; Actin", 8: "P06733"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("well,protein\nA1,x\n", "2 plates"),
        ("plate,well,protein\n1,B7,x\n", "row 2: no spot was picked into well 'B7'"),
        ("spot,protein\n99,x\n", "no spot '99'"),
        (MASCOT.format(title="12", file="12"), "named after a spot or a picked well"),
    ],
)
def test_a_place_is_never_guessed(tmp_path, text, cause):
    with pytest.raises(SpotcoreError, match=cause):
        read(tmp_path / "ms.csv", text)


@pytest.mark.parametrize(
    ("name", "well"),
    [("P2B05", (2, "B5")), ("2027_liver_H12", (None, "H12")), ("F001234", None), ("A1_B2", None), ("Cy3", None)],
)
def test_wells_in_the_names_of_samples(name, well):
    assert well_in([name]) == well
