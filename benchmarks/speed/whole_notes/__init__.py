"""The benchmark of the real job: whole machine-written notes against their transcripts."""
