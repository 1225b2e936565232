"""An invented RxNorm release, in the columns and folders of NLM's own."""

import zipfile

# RxCUI, source, term type, name, and then a code of the source's own or a mark of suppression.
NAMES = """
1 RXNORM IN zorbatinol
1 RXNORM TMSY zorBATinol
1 ATC IN zorbatinolum C07AB91
1 ATC IN zorbatinol,_combinations C07FB91
1 MTHSPL SU ZORBAWORD
2 RXNORM PIN zorbatinol_succinate
3 RXNORM PIN zorbatinol_tartrate
4 RXNORM BN Quillex
4 RXNORM SY Quillex_Forte
5 RXNORM BN Vendrix
6 RXNORM IN apixaban
7 RXNORM BN Clotnix
8 RXNORM MIN apixaban_/_zorbatinol
9 RXNORM BN Duozor
10 RXNORM BN Perform
11 RXNORM BN Oldzor O
12 RXNORM SCD zorbatinol_5_MG_Oral_Tablet
13 RXNORM IN metoprolol
14 RXNORM PIN metoprolol_succinate
20 ATC PT CARDIOVASCULAR_SYSTEM C
21 ATC PT PULSE_CALMERS C07
22 ATC PT Zorba_blockers,_plain C07AB
"""
RELATIONS = """
2 form_of 1, 3 form_of 1, 14 form_of 13, 4 tradename_of 1, 4 has_precise_ingredient 2, 5 tradename_of 1,
5 has_precise_ingredient 3, 7 tradename_of 6, 8 has_part 6, 8 has_part 1, 9 tradename_of 6, 9 tradename_of 1,
9 has_precise_ingredient 2, 10 tradename_of 1, 11 tradename_of 1, 7 reformulated_to 4
"""
INVERSES = {
    "form_of": "has_form",
    "tradename_of": "has_tradename",
    "has_precise_ingredient": "precise_ingredient_of",
    "has_part": "part_of",
    "reformulated_to": "reformulation_of",
}


def tables(sources=("RXNORM", "MTHSPL", "ATC")):
    names, relations = "", "|100|AUI|SY||101|AUI|tradename_of|9||RXNORM|||||4096|\n"
    for atom, line in enumerate(NAMES.strip().splitlines(), 100):
        id, source, kind, name, *last = line.split()
        code, suppress = (id, "O") if last == ["O"] else ("".join(last) or id, "N")
        if source in sources:
            names += (
                f"{id}|ENG||||||{atom}||||{source}|{kind}|{code}|{name.replace('_', ' ')}||{suppress}||\n"
            )
    for subject, relation, target in map(str.split, RELATIONS.split(",")):
        relations += f"{target}||CUI|RO|{subject}||CUI|{relation}|1||RXNORM|||||4096|\n"
        relations += f"{subject}||CUI|RO|{target}||CUI|{INVERSES[relation]}|2||RXNORM|||||4096|\n"
    return {"RXNCONSO.RRF": names, "RXNREL.RRF": relations, "RXNSAT.RRF": "not read"}


def write_folder(folder, files=None):
    (folder / "rrf").mkdir(parents=True)
    for name, text in (files or tables()).items():
        (folder / "rrf" / name).write_bytes(text.encode())
    return folder


def write_full_zip(folder):
    path = folder / "RxNorm_full_08032026.zip"
    with zipfile.ZipFile(path, "w") as archive:
        for place, files in (("prescribe/rrf", tables(("RXNORM", "MTHSPL"))), ("rrf", tables())):
            for name, text in files.items():
                archive.writestr(f"{place}/{name}", text)
    return path
