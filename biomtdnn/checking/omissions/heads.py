"""The names of the targets that a model for omissions has."""

FACT, OPENING = "fact", "opening"  # targets that mark a fact's words, and the first of them
KINDS = (
    *("complaint", "finding", "denial", "history", "medication"),
    *("allergy", "result", "diagnosis", "plan", "follow-up"),
)
