"""Steps of each kind are proved and verified, and are refuted once a side is doubled or the sign reversed."""
# ruff: noqa: E501

import re

import pytest
from algebra.names import d, judged, n, read, rows
from sympy import S

from exactlearn import calc

EQUATIONS = rows("""
    A*(A+B) ; = ; A*A+A*B
    S1((z[i]-m)**2) ; = ; S1((z[i]-mean)**2)+n*(mean-m)**2
    S1(S1((z[i]-z[j])**2,j)) ; = ; 2*n*S1((z[i]-mean)**2)
    S1(z[i+1]-z[i]) ; = ; z[n+1]-z[1]
    Sum(z[i],(i,0,n)) ; = ; z[0]+S1(z[j],j)
    Sum(z[i+1],(i,0,n-1)) ; = ; S1(z[i])
    Sum(z[i],(i,1,n+N)) ; = ; S1(z[i])+Sum(z[i],(i,n+1,n+N))
    S1(Sum(q[i,j],(j,1,i))) ; = ; S1(Sum(q[i,j],(i,j,n)),j)
    S1(Sum(z[i]*z[j],(j,1,i-1)))*2+S1(z[i]**2) ; = ; S1(z[i])**2
    S1(z[n+1-i]) ; = ; S1(z[i])
    S1(i**2) ; = ; n*(n+1)*(2*n+1)/6
    log(Product(r[i]**z[i]*exp(-lam),(i,1,n))) ; = ; S1(z[i]*log(r[i]))-n*lam
    Product(lam*exp(-lam*z[i]),(i,1,n)) ; = ; lam**n*exp(-lam*S1(z[i]))
    Product(z[i]*q[i],(i,1,n)) ; = ; Product(z[i],(i,1,n))*Product(q[i],(i,1,n))
    Product(z[i],(i,1,n+1)) ; = ; Product(z[i],(i,1,n))*z[n+1]
    S1(z[i]/(1+r[i]))+S1(z[i]*r[i]/(1+r[i])) ; = ; S1(z[i])
    Sum(lam**k/factorial(k),(k,0,oo)) ; = ; Sum(lam**(k-1)/factorial(k-1),(k,1,oo))
    Sum(k*lam**k/factorial(k),(k,0,oo)) ; = ; lam*Sum(lam**(k-1)/factorial(k-1),(k,1,oo))
    exp(-lam) ; = ; exp(-lam*a)*exp(lam*(a-1))
    gamma(lam+2) ; = ; lam*(lam+1)*gamma(lam)
    k*binomial(n,k) ; = ; n*binomial(n-1,k-1)
    sqrt(1/((2*pi)**n*det(sigma**2*A))) ; = ; (2*pi*sigma**2)**(-n/2)/sqrt(det(A))
    x**(a-1)*x*(1-x)**b ; = ; x**a*(1-x)**(b-1)*(1-x)
    log(1/(1+exp(-x))) ; = ; x-log(1+exp(x))
    Max(a,b)+Min(a,b) ; = ; a+b
    sqrt(a**2*b**2) ; = ; Abs(a)*Abs(b)
    sin(a+b)**2+cos(a+b)**2 ; = ; S(1)
    H*H ; = ; H
    Trace(H) ; = ; d
    (In-H)*(In-H).T ; = ; In-H
    (X.T*X+lam*Id).I*X.T ; = ; X.T*(X*X.T+lam*In).I
    y.T*X*(X.T*X+lam*Id).I*X.T*y ; = ; y.T*X*X.T*(X*X.T+lam*In).I*y
    Norm(u-v)**2+Norm(u+v)**2 ; = ; 2*Norm(u)**2+2*Norm(v)**2
    (A+u*v.T).I ; = ; A.I-A.I*u*v.T*A.I/(1+v.T*A.I*u)
    (A+X*D*X.T).I ; = ; A.I-A.I*X*(D.I+X.T*A.I*X).I*X.T*A.I
    (A.I+B.I).I ; = ; A*(A+B).I*B
    BlockMatrix([[A,X],[X.T,D]]).I ; = ; BlockMatrix([[A.I+A.I*X*Schur.I*X.T*A.I,-A.I*X*Schur.I],[-Schur.I*X.T*A.I,Schur.I]])
    Determinant(BlockMatrix([[A,X],[X.T,D]])) ; = ; Determinant(A)*Determinant(Schur)
    Determinant(In+X*W.T) ; = ; Determinant(Id+W.T*X)
    Determinant(A+u*v.T) ; = ; Determinant(A)*(1+v.T*A.I*u)
    Trace(A*B*C) ; = ; Trace(B.T*A.T*C.T)
    u.T*A*v ; = ; Trace(A*v*u.T)
    y.T*y ; = ; S0(y[i,0]**2)
    MatrixSum(X[i,:].T*X[i,:],(i,0,n-1)) ; = ; X.T*X
    X.T*DiagMatrix(y)*X ; = ; MatrixSum(y[i,0]*X[i,:].T*X[i,:],(i,0,n-1))
    (In-ones*ones.T/n)**2 ; = ; In-ones*ones.T/n
    Matrix([[a,b],[b,c]]).as_immutable()**-1*Matrix([a,b]) ; = ; ImmutableMatrix([1,0])+ZeroMatrix(2,1)
    A**R(-1,2)*A*A**R(-1,2) ; = ; In
    Gradient(J,w) ; = ; 2*X.T*(X*w-y)+2*lam*w
    Hessian(J,w) ; = ; 2*X.T*X+2*lam*Id
    Gradient(log(Determinant(A)),A) ; = ; A.T.I
    Gradient(Trace(A*B),A) ; = ; B.T
    Gradient(S0(log(1+exp(-y[i,0]*(X[i,:]*w)))),w) ; = ; -MatrixSum(y[i,0]*X[i,:].T/(1+exp(y[i,0]*X[i,:]*w)),(i,0,n-1))
    Gradient(f(Norm(w)**2),w) ; = ; 2*Subs(Derivative(f(x),x),x,Norm(w)**2)*w
    Gradient(f(w)*g(w),w) ; = ; f(w)*Gradient(g(w),w)+g(w)*Gradient(f(w),w)
    Derivative(S1((z[i]-a)**2),a) ; = ; -2*S1(z[i]-a)
    Derivative(S1(z[i]**2),z[1]) ; = ; 2*z[1]
    Derivative(f(g(x))*x,x) ; = ; (f(g(x))*x).diff(x)
    Integral(a*f(x)+g(x),(x,0,oo)) ; = ; a*Integral(f(s),(s,0,oo))+Integral(g(x),(x,0,oo))
    E(Norm(H*noise)**2) ; = ; sigma**2*d
    Var(A*noise) ; = ; sigma**2*A*A.T
    E(column.T*A*column) ; = ; Trace(A*C)+u.T*A*u
    Var(noise.T*noise) ; = ; 2*n*sigma**4
    Cov(x1,x2) ; = ; E(x1*x2.T)-E(x1)*E(x2).T
    Var(U+2*V) ; = ; sigma**2+4*t+4*c
    Var(U2) ; = ; E(Var(U2,given=U1))+Var(E(U2,given=U1))
    P(F|G) ; = ; P(F)+P(G)-P(F&G)
    P(F,given=G) ; = ; P(G,given=F)*P(F)/P(G)
    E(S1((data.draw(i)-data.mean(Y))**2)) ; = ; (n-1)*sigma**2
    E(exp(t*coins.sum(coin))) ; = ; Product(1+p[i]*(exp(t)-1),(i,1,n))
    Var(coins.sum(coin)) ; = ; S1(p[i]*(1-p[i]))
    E(times.min(T)) ; = ; 1/S1(r[i])
    E(exp(Dot(u,noise))) ; = ; exp(sigma**2*Norm(u)**2/2)
    (W*K*O.T).T*(W*K*O.T)*O*K.I*W.T*y ; = ; (W*K*O.T).T*y ; Eq(W.T*W,Id) ; Eq(O.T*O,Id)
    S1(q[i]*(z[i]-a)) ; = ; S1(q[i]*z[i])-a ; Eq(S1(q[i]),1)
    S1(o[i]-z[i]) ; = ; n*a+(b-1)*S1(z[i]) ; Eq(o[i],a+b*z[i])
    S1(S1(z[i]*q[i,j],i),j) ; = ; S1(z[i]) ; Eq(S1(q[i,j],j),1)
    (In-A).T*(In-A) ; = ; In-A ; Q.symmetric(A) ; Eq(A*A,A)
    E(U1*U2) ; = ; E(U1)*E(U2) ; Independent(U1,U2)
    Var(U1+U2) ; = ; Var(U1)+Var(U2) ; Eq(Cov(U1,U2),0)
    w ; = ; (X.T*X).I*X.T*y ; Eq(X.T*(y-X*w),0)
    A.I ; = ; A.T ; Q.orthogonal(A)
    Integral(x**(lam-1)*exp(-t*x),(x,0,oo))*lam ; = ; gamma(lam+1)/t**lam
    Sum(binomial(n,k)*a**k,(k,0,n)) ; = ; (1+a)**n
    Integral(f(x)*exp(-(x-mu)**2/(2*sigma**2)),(x,-oo,oo)) ; = ; sigma*Integral(f(mu+sigma*s)*exp(-s**2/2),(s,-oo,oo))
    Integral(exp(-(x-mu)**2/(2*sigma**2)),(x,-oo,a)) ; = ; sigma*Integral(exp(-s**2/2),(s,-oo,(a-mu)/sigma))
    Integral(x**(lam-1)*exp(-t*x),(x,0,eta)) ; = ; t**-lam*Integral(s**(lam-1)*exp(-s),(s,0,t*eta))
    Integral(f(log(x))/x,(x,0,oo)) ; = ; Integral(f(s),(s,-oo,oo))
    Integral(2*x*f(x**2),(x,0,t)) ; = ; Integral(f(s),(s,0,t**2))
    Integral(f(x),(x,-oo,a)) ; = ; Integral(f(x),(x,-oo,b))+Integral(f(x),(x,b,a))
    Integral(Piecewise((0,x<0),(f(x),True)),(x,-oo,t)) ; = ; Integral(f(x),(x,0,t))
    Integral(exp(-x**2/2),x) ; = ; x*exp(-x**2/2)+Integral(x**2*exp(-x**2/2),x)
    Integral(Derivative(f(x),x),(x,a,b)) ; = ; f(b)-f(a)
    Derivative(Integral(f(s),(s,0,x**2)),x) ; = ; 2*x*f(x**2)
    Integral(x*g(x,s),(s,-oo,oo),(x,-oo,oo)) ; = ; Integral(x*g(x,s),(x,-oo,oo),(s,-oo,oo))
    Integral(x*g(x,s),(x,0,oo),(s,0,oo)) ; = ; Integral(x*f(x),(x,0,oo)) ; Eq(Integral(g(x,s),(s,0,oo)),f(x))
    Integral(f(x)*g(s),(x,0,1),(s,0,2)) ; = ; Integral(f(x),(x,0,1))*Integral(g(x),(x,0,2))
    Sum(k*f(k),(k,0,oo)) ; = ; Sum(k*f(k),(k,1,oo))
    Sum(Sum(q[i,j]-z[i],(j,1,o[i])),(i,1,n)) ; = ; Sum(Sum(q[i,j],(j,1,o[i])),(i,1,n))-S1(o[i]*z[i])
""")
INEQUALITIES = rows("""
    Dot(u,v) ; <= ; Norm(u)*Norm(v)
    Abs(u.T*v) ; <= ; Norm(u)*Norm(v)
    Norm(u+v) ; <= ; Norm(u)+Norm(v)
    Norm(u-v) ; <= ; Norm(u-y)+Norm(y-v)
    Norm(u) ; <= ; Norm(u,1)
    Norm(u,1) ; <= ; sqrt(n)*Norm(u)
    S1(z[i]*q[i])**2 ; <= ; S1(z[i]**2)*S1(q[i]**2)
    mean**2 ; <= ; S1(z[i]**2)/n
    Abs(S1(z[i])) ; <= ; S1(Abs(z[i]))
    P(F)+P(G)-1 ; <= ; P(F&G)
    P(F|G|L) ; <= ; P(F)+P(G)+P(L)
    S1((z[i]-mean)**2) ; <= ; S1((z[i]-mean)**2)+n*(mean-m)**2
    S1((z[i]-mean)**2) ; <= ; S1((z[i]-m)**2)
    1+x ; <= ; exp(x)
    Product(1+p[i]*(exp(t)-1),(i,1,n)) ; <= ; exp((exp(t)-1)*S1(p[i])) ; p[i]>=0 ; p[i]<=1
    (1-t)**n ; <= ; exp(-n*t) ; t<=1
    P(coins.sum(coin)>=a) ; <= ; exp(-t*a)*E(exp(t*coins.sum(coin)))
    P(Z>=t) ; <= ; E(Z)/t
    P(Abs(U-mu)>=lam) ; <= ; Var(U)/lam**2
    exp(E(U1)) ; <= ; E(exp(U1))
    Cov(U1,U2)**2 ; <= ; Var(U1)*Var(U2)
    S1(r[i]*log(o[i]/r[i])) ; <= ; log(S1(o[i])) ; Eq(S1(r[i]),1) ; o[i]>0
    S1(log(r[i]))/n ; <= ; log(S1(r[i])/n)
    Product(r[i],(i,1,n))**(1/n) ; <= ; S1(r[i])/n
    sqrt(lam*t) ; <= ; (lam+t)/2
    2*a*b ; <= ; a**2+b**2
    Norm(H*y) ; <= ; Norm(y)
    S(0) ; <= ; u.T*A*u ; PositiveSemidefinite(A)
    S1(z[i]) ; <= ; n*a ; z[i]<=a
    log(1+exp(Dot(u,v))) ; <= ; log(1+exp(Norm(u)*Norm(v)))
    functions.sup(lambda f: f(U)+f(V)) ; <= ; functions.sup(lambda f: f(U))+functions.sup(lambda f: f(V))
    P(times.max(T)>t) ; <= ; S1(P(times.draw(i)>t))
    data.mean(Y) ; <= ; data.max(Y)
    a-eta*(1-lam*eta/2)*Norm(v)**2 ; <= ; a-eta/2*Norm(v)**2 ; eta<=1/lam
    Abs(a+b) ; <= ; Abs(a)+Abs(b)
    Var(Y) ; <= ; E((Y-a)**2)
    S(0) ; <= ; Integral(f(x)**2,(x,0,1))
    Norm(u+v)**2 ; <= ; 2*Norm(u)**2+2*Norm(v)**2
""")


@pytest.mark.parametrize("row", EQUATIONS + INEQUALITIES)
def test_a_step_is_proved_and_verified(row):
    verdict = judged(row)
    assert verdict.status == "proved"
    assert verdict.derivation.verify()


# No small instance is drawn for a class of unknown functions.
@pytest.mark.parametrize("row", [row for row in EQUATIONS + INEQUALITIES if "functions.sup" not in row])
def test_a_slip_is_refuted(row):
    left, relation, right, assumptions = read(row)
    slip = (left, "=", 2 * right) if relation == "=" else (left, ">=", right)
    verdict = calc(*slip, assuming=assumptions)
    assert verdict.status == "refuted"
    assert verdict.derivation.verify()


@pytest.mark.parametrize("sizes", [{n: 1}, {d: 1}, {n: 1, d: 1}], ids=str)
def test_a_matrix_identity_holds_at_size_one(sizes):
    for row in (row for row in EQUATIONS if re.search("Trace|Determinant|noise|column", str(row))):
        left, relation, right, assumptions = read(row)
        left, right, *assumptions = (S(each).subs(sizes) for each in (left, right, *assumptions))
        verdict = calc(left, relation, right, assuming=assumptions)
        assert verdict.status != "refuted", row
        assert "failed here" not in verdict.reason, row
