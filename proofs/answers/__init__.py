"""The road from a question to a checked answer, with one function for each kind of claim.

Each function searches, has the evidence checked, and returns an `Answer`. An unfinished search is
an answer too, whose verdict is unknown. Only `certify.py` can give the basis "certified".
"""
