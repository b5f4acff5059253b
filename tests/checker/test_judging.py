"""What is said about each step, and what is never said about a correct one."""

import pytest

import exactlearn as el
from exactlearn.checker.questions import read_question

BERNOULLI = r"Let $X_i \sim \operatorname{Bernoulli}(0.2)$, $n = 2$ and $f(x) = x$. "
COINS = r"Let $X \sim \mathrm{Bin}(3, 1/2)$ and $Y \sim \mathrm{Bernoulli}(1/3)$"


def statuses(text):
    return " ".join(claim.status for claim in el.check(text).claims)


def last(text):
    return el.check(text).claims[-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$2+2=5=4+1$", "wrong ok"),
        ("$2+2=1+4=4$", "wrong unchecked"),
        ("$2+2=5=7$", "wrong wrong"),
        (r"$1+1=\foo=2=4/2$", "unchecked unchecked ok"),
        (r"$\frac18+\frac18=0.125+0.125=0.251$", "ok wrong"),
        ("$0.125+0.125=0.251$", "rounded"),
        (r"$0.333\cdot 3=1$", "rounded"),
        (r"$0.33\cdot 3=1$", "wrong"),
        (r"$\sqrt{0.12\cdot 0.88/50}=\sqrt{0.0021}$", "rounded"),
        (r"$-2/3=-0.666$, $-2/3=-0.668$", "rounded wrong"),
        (r"$\Phi(2/3)=\Phi(0.67)=0.7486$", "rounded rounded"),
        (r"$\sqrt2+\sqrt3=\sqrt{5+2\sqrt6}$", "ok"),
        (r"$e^{\pi\sqrt{163}}=262537412640768744$", "wrong"),
        (r"$\pi=3.1416$, $\pi=3.1514$", "rounded wrong"),
        (r"Let $\pi=0.3$. Then $\pi(1-\pi)=0.21$.", "unchecked ok"),
        (r"$\frac{3}{8}\times 100=37.5\%$", "unchecked"),
        ("Then $0=1$, a contradiction.", "unchecked"),
        ("Working modulo 5, $3+4=2$.", "unchecked"),
        (r"$p(1-p)\le\frac14$ and $p\le\frac14$", "ok unchecked"),
        (r"$g(x)=\sqrt{x^2}=x$", "unchecked unchecked"),
        (r"$g(a)=\ln(a^2b)=2\ln a+\ln b$", "unchecked ok"),
        ("$V(p)=p^2+2pq+q^2=p+q$", "unchecked unchecked"),
        ("$(x+1)^2=x^2+2x+1=x(x+2)+2$", "ok wrong"),
        ("$y=3x+1=x^2$", "unchecked unchecked"),
        ("Setting $R(a)=a^2=2a$ gives two roots.", "unchecked unchecked"),
        ("Let $n=10$ and $p=0.3$. Then $np(1-p)=2.4$.", "unchecked unchecked wrong"),
        ("With $f(x)=x^2$, we have $f(3)=8$.", "unchecked wrong"),
        ("With $f(x)=2x$ for $0<x<1$, we have $f(3)=0$.", "unchecked unchecked unchecked unchecked"),
        ("The score is $Z=1.3$, and $P(Z>1.3)=0.0968$.", "unchecked unchecked"),
        (r"По таблице $\Phi(1)=0.3413$.", "unchecked"),
        (r"$\sum_{k=1}^n k^2=\frac{n(n+1)(n+2)}{6}$", "wrong"),
        (r"$0.999\ldots=1$", "unchecked"),
        ("For matrices, $(AB)^{-1}=A^{-1}B^{-1}$.", "unchecked"),
        (r"$(\frac13, \frac23)\approx(0.33, 0.67)$ and $(\frac13, \frac23)=(0.33, 0.69)$", "rounded wrong"),
        (r"Let $X\sim N(0,\sigma^2)$ with $\sigma^2=4$. Then $E[X^2]=5$.", "unchecked wrong"),
        (r"Let $X\sim B(1,0.5)$. Then $P(X=k)=2^{-k}-(1-k)/2$ for $k=0,1$.", "unchecked unchecked"),
        ("Let $x=1$. Now solve $2x+1=5$.", "unchecked unchecked"),
    ],
)
def test_statuses(text, expected):
    assert statuses(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (BERNOULLI + "Then $Pf=0.2$.", "ok"),
        (BERNOULLI + "Then $E|P_2f-Pf|=0.256$.", "ok"),
        (BERNOULLI + "Then $E|P_2f-P_2'f|=0.256$.", "wrong"),
        (BERNOULLI + r"With $F=\{f,g\}$ and $g(x)=2x$, $E[\sup_{h\in F}|P_nh-Ph|]=0.512$.", "ok"),
        (BERNOULLI + "If $K=X_1+X_2$, then $P(K=K')=0.5136$.", "ok"),
        (BERNOULLI + "If $K=X_1+X_2$, then $P(K=1)=0.16$.", "wrong"),
        (BERNOULLI + "If $K=X_1+X_2$, then $P_2f=K/2$.", "ok"),
        (BERNOULLI + "If $X_1=0$, then $E[X_1+X_2]=0.2$.", "unchecked"),
        (BERNOULLI + "Say $X_1=0$. In general $E[X_1]=0.2$.", "ok"),
        (r"Let $X_1,\dots,X_n\sim N(\mu,\sigma^2)$. Then $\mathrm{Var}(\bar X)=\sigma^2/n$.", "ok"),
        (
            r"$X_1,\dots,X_n\sim N(\mu,\sigma^2)$, $\mathrm{Var}(\sum_{i=1}^n X_i)=n^2\sigma^2$.",
            "wrong",
        ),
        (COINS + ". Then $E[X+Y]=11/6$.", "ok"),
        (COINS + ". Then $E[XY]=1$.", "unchecked"),
        (COINS + " be independent. Then $E[XY]=1$.", "wrong"),
        (COINS + ", which are not independent. Then $E[XY]=1$.", "unchecked"),
        (COINS + ". Now let $X$ be a die roll. Then $E[X]=3.5$.", "unchecked"),
        (COINS + r". Now let $X\sim\mathrm{Bernoulli}(0.4)$. Then $E[X]=1.5$.", "wrong"),
        (COINS + r". By the normal approximation, $P(X\le 1)\approx 0.28$.", "unchecked"),
        (COINS + ". Then $E[X+Z]=4$.", "unchecked"),
        (
            r"Under $H_0$, $X\sim B(2,0.5)$; under $H_1$, $X\sim B(2,0.9)$. The size is $P(X=2)=0.25$.",
            "unchecked",
        ),
        (
            r"Let $N\sim\mathrm{Unif}\{1,\dots,3\}$ and $K\mid N=n\sim\mathrm{Bin}(n,1/2)$: $E[NK]=7/3$.",
            "ok",
        ),
        (r"Let $X\sim\mathrm{Bernoulli}(p)$. We know that $E[X]=0.3$.", "unchecked"),
        ("<!-- exactlearn: assume a > 0 -->\n$\\sqrt{a^2}=a$", "ok"),
    ],
)
def test_models(text, expected):
    assert last(text).status == expected, last(text).detail


@pytest.mark.parametrize(
    ("text", "detail", "slip"),
    [
        ("$0.25(0.75)+0.75(0.25)=0.385$", "the left side is 0.375", ""),
        ("$1-3=2$", "-2", "sign"),
        ("$0.9^2=0.19$", "0.81", "complement"),
        (r"$3^{-20}\approx 2.87\cdot 10^{-9}$", "2.86797e-10", "power of ten"),
        (COINS + ". Then $P(X<2)=7/8$.", "0.5", "≤"),
        (COINS + r". Then $\mathrm{SD}(X)=0.75$.", "0.866025", "variance"),
        ("$1/2<2/4$", "both sides", "<="),
        ("$R(a)=(1-a)^2=1-a^2$", "at a = 2/3 the left side is 1/9, and the right side is 5/9", ""),
        (r"$\begin{pmatrix}1&2\end{pmatrix}\cdot 2=\begin{pmatrix}2&5\end{pmatrix}$", "row 1, column 2", ""),
    ],
)
def test_a_wrong_step_gives_the_right_value_and_the_slip(text, detail, slip):
    claim = last(text)
    assert (
        claim.status == "wrong"
        and detail in claim.detail
        and slip in claim.slip
        and bool(slip) == bool(claim.slip)
    )


def test_the_report_names_a_later_reading_and_quotes_the_declarations():
    claim = last(r"Let $Z\sim N(0,4)$. Then $E[Z^2]=16$.")
    assert "standard deviation" in claim.reading and claim.declarations == (r"Z \sim N(0,4)",)
    assert last(r"Let $Z\sim N(0,4)$. Then $E[Z^2]=4$.").reading == ""


@pytest.mark.parametrize(
    "text",
    [
        "$(10^9)!=1$",
        "$" + "(" * 5000 + "1" + ")" * 5000 + "=1$",
        "Let $a=b+1$ and $b=a+1$. Then $2a=b$.",
        r"Let $X_i\sim\mathrm{Unif}\{1,\dots,1000\}$, $n=10^7$. Then $P(\bar X>3)=1$.",
        r"$R(x)=(1+x)^{10^9}=x^{10^9}$",
        r"$\sum_{k=1}^{10^{12}}\sqrt{k!}=3$",
    ],
    ids=range(6),
)
def test_hopeless_steps_are_unchecked(text):
    assert last(text).status == "unchecked"


def test_eval_reads_declarations_and_conditions():
    question = read_question("E[XY] + |a|", [r"X \sim N(2,4)", "Y ~ Bernoulli(0.25)", "a < 0"])
    assert str(el.exact(question.query, question.assuming)) == "1/2 - a"
    assert "variance" in question.notes[0] and question.decimals == 2
    with pytest.raises(el.InvalidModel, match="no law is declared for Z"):
        read_question("E[Z]", [])


def test_a_law_keeps_the_reading_that_a_step_needed():
    claim = last(r"Let $Z\sim N(0,4)$. Then $E[Z^2]=16$, and $E[3Z^2]=48$.")
    assert claim.status == "ok" and "standard deviation" in claim.reading


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("Let $n=10$ and $g(x)=x^2$.", "definition definition"),
        (r"The variance is $\sigma^2=4$, and $SE=0.2$.", "definition definition"),
        (r"For $0<x<1$ and $i=1,\dots,n$ it holds.", "condition condition condition"),
        ("Solve $2x+1=5$.", "condition"),
        ("If $P(A)=0$, then $P(A)+P(B)=P(C)$.", "condition claim"),
        (r"Let $X\sim B(2,0.5)$. The event $X=1$ is likely.", "condition"),
        ("We get $m=E[T]=3$.", "definition claim"),
    ],
)
def test_kinds(text, kinds):
    assert " ".join(claim.kind for claim in el.check(text).claims) == kinds


@pytest.mark.parametrize(
    "text", [r"$\sqrt{20}+\pi=3$", r"$\int_0^1 g(x)\,dx=3$", r"$\int_0^\infty 1\,dx=3$", r"$\Phi(1)=0.5$"]
)
def test_reasons_are_not_in_sympys_spelling(text):
    detail = last(text).detail
    assert detail and not any(mark in detail for mark in ("*", "oo", "Integral", "erf"))
