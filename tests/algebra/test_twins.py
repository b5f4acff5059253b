"""Random formulas: a right rewriting is proved, and each verdict agrees with plain arithmetic.

A grammar has rows `left == right`, which are identities, and `left ~~ right`, which are tempting and may be
false. A hole such as `$s1` is filled with a pair of the sort `s`.
"""
# ruff: noqa: E501

import re
from random import Random

import pytest
from algebra.plain import SYMBOLIC, holds, plain
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import S

import exactlearn as el

HOLE = re.compile(r"\$[a-zA-Z]\d")
LEAVES = {
    "s": "a, b, t, h, a - 1, 2 * one, -b",  # any scalar
    "p": "t, t + h, 3 * one, 1 + a**2",  # a positive one
    "i": "z[i], z[i + 1], r[i], i, a, z[i] - z[1], z[n + 1 - i]",  # a term in i
    "j": "z[i], z[j], r[j], q[i, j], q[j, i], i - j",  # a term in i and j
    "S": "a, n, z[1], z[n]",  # a scalar with sums in it
    "M": "A, B, A.T, I, X * W.T, u * v.T",  # n by n
    "c": "u, v, A * u",  # a column
    "T": "a, t, tr(A), dot(u, v)",  # a scalar with matrices in it
    "f": "x, b, x**2, t * x",  # a function of x
    "g": "dot(x, v), dot(x, A * x), norm(x)**2, a",  # a function of a column x
    "R": "U, V, ind(F), U - 1, ind(V > 0)",  # a random variable
    "e": "F, G, ~F",  # an event
    "E": "a, E(U), P(F)",  # a scalar with means in it
}
ROWS = {
    "s": """
        $s1 * ($s2 + $s3) == $s1 * $s2 + $s3 * $s1
        ($s1 - $s2)**2 == $s1**2 - 2 * $s1 * $s2 + $s2**2
        log($p1 * $p2) == log($p1) + log($p2)
        log(power($p1, $s1)) == $s1 * log($p1)
        sqrt($s1**2) == Abs($s1)
        Abs($s1 * $s2) == Abs($s1) * Abs($s2)
        Max($s1, $s2) == $s1 + $s2 - Min($s1, $s2)
        over($s1, $p1) + $s2 == over($s1 + $s2 * $p1, $p1)
        sqrt($s1**2) ~~ $s1
        sqrt($s1 * $s2) ~~ sqrt(Abs($s1)) * sqrt(Abs($s2))
        log($s1**2) ~~ 2 * log($s1)
        Abs($s1) ~~ $s1
        power($s1, m) * $s1 ~~ power($s1, m + 1)
        power(h, t) * $s1 ~~ $s1 * power(h, 2 * t)
        case(ne(a, 0), lambda: over($s1, a), lambda: 0) * a ~~ $s1
        case(b > 0, lambda: log(b), lambda: $s1) ~~ log(Abs(b))
        binomial(n, m) * (n - m) ~~ binomial(n, m + 1) * (m + 1)
        $p1 ~~ $p1
    """,
    "p": """
        exp(a + $p1) == exp(a) * exp($p1)
        sqrt($p1 * $p2) == sqrt($p1) * sqrt($p2)
        power($p1, a + 1) == power($p1, a) * $p1
        gamma($p1 + 1) == $p1 * gamma($p1)
        over(1, $p1) + over(1, $p2) == over($p1 + $p2, $p1 * $p2)
        $p1 + $p2 ~~ 2 * sqrt($p1 * $p2)
    """,
    "i": """
        $i1 * ($i2 + 1) == $i1 * $i2 + $i1
        total(lambda j: $j1 + $j2, 1, n) == total(lambda j: $j1, 1, n) + total(lambda j: $j2, 1, n)
        over($i1, r[i]) == over($i1 * t, r[i] * t)
        Abs($i1) ~~ $i1
        total(lambda j: $j1, 1, i) ~~ total(lambda j: $j1, 1, n) - total(lambda j: $j1, i, n)
    """,
    "j": """
        $j1 * ($j2 - 1) == $j1 * $j2 - $j1
        $j1**2 ~~ $j1 * Abs($j1)
    """,
    "S": """
        total(lambda i: $i1 + a * $i2, 1, n) == total(lambda i: $i1, 1, n) + a * total(lambda i: $i2, 1, n)
        total(lambda i: $i1, 1, n) == total(lambda k: (lambda i: $i1)(k + 1), 0, n - 1)
        total(lambda i: $i1, 0, n) == total(lambda i: $i1, 1, n) + (lambda i: $i1)(0 * one)
        total(lambda i: $i1, 1, m + 1) == total(lambda i: $i1, 1, m) + (lambda i: $i1)(m + 1)
        total(lambda i: total(lambda j: $j1, 1, d), 1, n) == total(lambda j: total(lambda i: $j1, 1, n), 1, d)
        total(lambda i: total(lambda j: $j1, 1, i), 1, n) == total(lambda j: total(lambda i: $j1, j, n), 1, n)
        product(lambda i: r[i] * exp($i1), 1, n) == product(lambda i: r[i], 1, n) * exp(total(lambda i: $i1, 1, n))
        $S1 * ($S2 + 1) == $S1 * $S2 + $S1
        total(lambda i: $i1, 1, n) ~~ total(lambda i: $i1, 0, n - 1)
        total(lambda i: $i1, d, n) ~~ total(lambda i: $i1, 1, n) - total(lambda i: $i1, 1, d - 1)
        total(lambda i: $i1, 1, n)**2 ~~ n * total(lambda i: $i1**2, 1, n)
        Abs(total(lambda i: $i1, 1, m)) ~~ total(lambda i: Abs($i1), 1, m)
        0 * one ~~ total(lambda i: $i1**2, 2, m)
        0 * one ~~ product(lambda i: $i1, 1, n)**2
        product(lambda i: $i1, 1, m + 1) ~~ product(lambda i: $i1, 1, m) * (lambda i: $i1)(m + 1)
    """,
    "M": """
        $M1 * ($M2 + $M3) == $M1 * $M2 + $M1 * $M3
        ($M1 * $M2).T == $M2.T * $M1.T
        $c1 * $c2.T * $c1 * v.T == dot($c2, $c1) * $c1 * v.T
        inv(A + t * I) * A * $M1 == $M1 - t * inv(A + t * I) * $M1
        X * inv(X.T * X + t * Id) * X.T == inv(X * X.T + t * I) * X * X.T
        $M1 * $M2 ~~ $M2 * $M1
        $M1.T ~~ $M1
        inv($M1 * $M2) ~~ inv($M2) * inv($M1)
        inv(I + a * $M1) * $M1 ~~ $M1 * inv(I + a * $M1)
        inv($M1 + $M2) * $M1 ~~ I - $M2 * inv($M1 + $M2)
    """,
    "c": """
        $M1 * ($c1 - $c2) == $M1 * $c1 - $M1 * $c2
        total(lambda i: u[i, 0] * A[:, i], 0, n - 1) == A * u
        $c1 + $c2 ~~ $c1 - $c2
    """,
    "T": """
        tr($M1 * $M2) == tr($M2 * $M1)
        dot($c1, $M1 * $c2) == tr($M1 * $c2 * $c1.T)
        norm($c1 + $c2)**2 == norm($c1)**2 + 2 * dot($c1, $c2) + norm($c2)**2
        det(A * B.T) * $T1 == det(B) * det(A) * $T1
        det(I + X * W.T) + $T1 == det(Id + W.T * X) + $T1
        tr(blocks([[$M1, X], [W.T, D]])) == tr($M1) + tr(D)
        det(blocks([[A, X], [W.T, D]])) ~~ det(D) * det(A - X * inv(D) * W.T)
        det($M1 * $M2) ~~ det($M2) * det($M1)
        det(a * $M1) ~~ a * det($M1)
        det(I + $M1 * $M2) ~~ det(I + $M2 * $M1)
        tr($M1 * $M2) ~~ norm($M1) * norm($M2)
        dot($c1, $c2) ~~ norm($c1) * norm($c2)
        norm($c1) ~~ norm($c1, 1)
        0 * one ~~ dot($c1, $M1 * $c1)
    """,
    "f": """
        $f1 * ($f2 + x) == $f1 * $f2 + x * $f1
        exp(x + $f1) == exp(x) * exp($f1)
        log(1 + $f1**2) == -log(over(1, 1 + $f1**2))
        total(lambda i: z[i] * $f1, 1, n) == $f1 * total(lambda i: z[i], 1, n)
        power(x, m) ~~ power(x, m + 1)
        product(lambda i: x + z[i], 1, n) ~~ product(lambda i: z[i] + x, 1, n)
    """,
    "D": """
        slope(lambda x: $f1 * $f2) == slope(lambda x: $f1) * (lambda x: $f2)(a) + (lambda x: $f1)(a) * slope(lambda x: $f2)
        slope(lambda x: exp($f1)) == exp((lambda x: $f1)(a)) * slope(lambda x: $f1)
        slope(lambda x: tr(inv(A + x * B))) == -tr(inv(A + a * B) * B * inv(A + a * B))
        0 * one ~~ slope(lambda x: $f1)**2 + a**2
        slope(lambda x: $f1 * $f2) ~~ slope(lambda x: $f1) * slope(lambda x: $f2)
    """,
    "g": """
        $g1 * ($g2 + 1) == $g1 * $g2 + $g1
        norm(x - $c1)**2 == dot(x, x) - 2 * dot(x, $c1) + norm($c1)**2
        exp(dot(x, v)) == exp(total(lambda k: x[k, 0] * v[k, 0], 0, n - 1))
    """,
    "G": """
        gradient(lambda x: $g1**2, u) == 2 * (lambda x: $g1)(u) * gradient(lambda x: $g1, u)
        gradient(lambda x: $g1 + dot(x, B * x), u) == gradient(lambda x: $g1, u) + (B + B.T) * u
        gradient(lambda x: tr(x * B * x.T * X * W.T), A) == X * W.T * A * B + W * X.T * A * B.T
        gradient(lambda x: $g1 + dot(x, B * x), u) ~~ gradient(lambda x: $g1, u) + 2 * B * u
        gradient(lambda x: det(x), A) * A.T ~~ det(A) * I
    """,
    "R": """
        $R1 * ($R2 + a) == $R1 * $R2 + a * $R1
        E(V * $R1, given=V) == V * E($R1, given=V)
        ind($e1 & $e2) == ind($e1) * ind($e2)
        E($R1, given=U) ~~ $R1
    """,
    "e": """
        ~($e1 & $e2) == ~$e1 | ~$e2
        $e1 & $e2 ~~ $e1 | $e2
    """,
    "E": """
        E($R1 + a * $R2) == E($R1) + a * E($R2)
        Var($R1 + $R2) == Var($R1) + 2 * Cov($R1, $R2) + Var($R2)
        E(E($R1, given=U)) == E($R1)
        P($e1 | $e2) == P($e1) + P($e2) - P($e1 & $e2)
        E($R1, given=G) * P(G) == E($R1 * ind(G))
        E($R1 * $R2) ~~ E($R1) * E($R2)
        E($R1)**2 ~~ E($R1**2)
        Cov($R1, $R2)**2 ~~ Var($R1) * Var($R2)
        Var(E($R1, given=V)) ~~ Var($R1)
        P($e1) ~~ P($e1, given=G)
        P($e1, given=G) ~~ 100 * P($e1)
        P($R1 >= 2) ~~ E($R1) / 2
    """,
}
SORTS = {
    "scalars": "s",
    "sums": "S",
    "matrices": "M",
    "traces": "T",
    "derivatives": "D",
    "gradients": "G",
    "means": "E",
}


def pair(random, sort, depth, may_slip, is_top=True):
    if not is_top and (not depth or random.random() < 0.4):
        leaf = random.choice(re.split(r", (?![^\[(]*[\])])", LEAVES[sort]))
        return f"({leaf})", f"({leaf})"
    slips = may_slip and random.random() < (0.7 if is_top else 0.3)
    rows = [row.strip() for row in ROWS[sort].strip().splitlines()]
    row = random.choice([row for row in rows if ("~~" in row) == slips] or rows)
    parts = {hole: pair(random, hole[1], depth - 1, may_slip, False) for hole in sorted({*HOLE.findall(row)})}
    left, right = re.split(" == | ~~ ", row)
    return tuple(
        f"({HOLE.sub(lambda hole, k=k: parts[hole[0]][k], side)})" for k, side in enumerate((left, right))
    )


def check_rewriting(sort, seed):
    random = Random(seed)
    left, right = pair(random, sort, 2, False)
    assert holds(left, "=", right, plain(random)) is not False, f"the grammar is wrong: {left} = {right}"
    verdict = el.calc(eval(left, SYMBOLIC), "=", eval(right, SYMBOLIC))
    assert verdict.status == "proved", f"{verdict.status}: {left} = {right}"
    return verdict


def check_verdict(sort, seed):
    random = Random(seed)
    left, right = pair(random, sort, 2, True)
    relation = "=" if sort in "MG" else random.choice(["=", "<=", "<=", "<"])
    claim = f"{left} {relation} {right}"
    try:
        lines = [eval(side, SYMBOLIC) for side in (left, right)]
    except (ValueError, TypeError, el.Undefined):  # SymPy itself sees that a side is nowhere defined
        return None
    if any(line.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit) for line in lines):
        return None
    verdict = el.calc(lines[0], relation, lines[1])
    if verdict.status == "proved":
        for _ in range(8):
            assert holds(left, relation, right, plain(random)) is not False, f"proved: {claim}"
    if verdict.status == "refuted":
        point = plain(random, verdict.counterexample)
        assert holds(left, relation, right, point) is not True, f"{claim} holds at {verdict.counterexample}"
    return verdict


@pytest.mark.parametrize("family", SORTS)
@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_a_right_rewriting_is_proved(family, seed):
    check_rewriting(SORTS[family], seed)


@pytest.mark.parametrize("family", SORTS)
@settings(max_examples=20)
@given(seed=st.integers(0, 10**6))
def test_each_verdict_agrees_with_plain_arithmetic(family, seed):
    check_verdict(SORTS[family], seed)
