from staple_length_ratio import LengthRatio

from staple_core import Candidates, Context, Gold, References
from staple_core.testing import check_step

CANDIDATES = Candidates.of("Thank you.", ["Obrigado.", "Muito obrigado a todos vocês.", "É."])


def test_keeps_the_contract():
    check_step(LengthRatio(factor=1.5))


def test_drops_the_long_and_the_short():
    assert LengthRatio().apply(CANDIDATES).texts == ("Obrigado.",)


def test_learns_the_usual_ratio():
    wordy = Gold([References.of("Good day.", ["Tenha um dia muito bom mesmo."])])
    fitted = LengthRatio().fit([], wordy, Context())
    assert fitted.apply(CANDIDATES).texts == ("Muito obrigado a todos vocês.",)
