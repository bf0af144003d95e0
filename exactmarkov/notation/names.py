"""The names of symbols: one spelling for each, and the Greek alphabet."""

import re
import unicodedata

GREEK = dict(
    zip(
        [
            "alpha",
            "beta",
            "gamma",
            "delta",
            "epsilon",
            "zeta",
            "eta",
            "theta",
            "iota",
            "kappa",
            "lambda",
            "mu",
            "nu",
            "xi",
            "pi",
            "rho",
            "sigma",
            "tau",
            "upsilon",
            "phi",
            "chi",
            "psi",
            "omega",
            "Gamma",
            "Delta",
            "Theta",
            "Lambda",
            "Xi",
            "Pi",
            "Sigma",
            "Upsilon",
            "Phi",
            "Psi",
            "Omega",
        ],
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ",
    )
)
_SPELLED = str.maketrans({letter: name for name, letter in GREEK.items()})
_VARIANT = re.compile(r"^(?:var(epsilon|theta|phi|rho)|lam(?:da))(?![a-z])")


def canonical_name(name: str) -> str:
    """The one spelling of a name: ``p_0``, ``p_{0}`` and ``p₀`` are ``p0``, and ``λ`` is ``lambda``."""
    name = re.sub("(?<![ₐ-ₜᵢⱼ])[ₐ-ₜᵢⱼ]", r"_\g<0>", name)
    name = unicodedata.normalize("NFKC", name).translate(_SPELLED).replace(",", "_")
    name = _VARIANT.sub(lambda match: match[1] or "lambda", re.sub(r"[\\{}\s]", "", name))
    return re.sub(r"^([A-Za-z]+)_(?=\d)", r"\1", name)


def split_name(name: str) -> tuple[str, str]:
    """The letter or word of a canonical name, and its subscript, which may be empty."""
    match = re.fullmatch(r"([A-Za-z]+)_?(.*)", name, re.DOTALL)
    return (match[1], match[2]) if match else (name, "")
