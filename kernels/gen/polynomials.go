package main

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"slices"
)

// The assembly has a variant for each of these numbers of terms. Those of cosine and sine are counted together;
// the cosine has the odd one.
var (
	shortTerms = []int{4, 6, 7, 8, 9, 10, 11, 12, 14, 16, 18}
	longTerms  = []int{7, 8, 9, 10, 11, 12, 14, 16, 18}
	expTerms   = []int{5, 7, 9, 12}
	// shortRanges are the largest phases for which polynomials without range reduction are fitted.
	shortRanges = []float64{0, 0.125, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4}
)

// The most terms that float32 can use.
const (
	singleShortTerms = 12
	singleLongTerms  = 10
	singleExpTerms   = 7
)

// variants returns the numbers of terms that the precision in use needs.
func (e *emitter) variants(terms []int, mostSingle int) []int {
	if e.single() {
		return terms[:slices.Index(terms, mostSingle)+1]
	}
	return terms
}

const (
	precision   = 256
	taylorTerms = 48
	piDigits    = "3.14159265358979323846264338327950288419716939937510"
	ln2Digits   = "0.69314718055994530941723212145817656807550013436026"
)

func number(v float64) *big.Float { return big.NewFloat(v).SetPrec(precision) }

func digits(s string) *big.Float {
	v, _ := number(0).SetString(s)
	return v
}

// fit approximates f(rate·x) on |x| ≤ reach by Chebyshev economisation of its Taylor series, which comes close to
// the minimax polynomial. The derivatives of f at 0 repeat those given. It returns the coefficients up to the
// degree, and a bound on the absolute error.
func fit(derivatives []float64, rate *big.Float, reach float64, degree int) (coefficients []float64, bound float64) {
	c, term := make([]*big.Float, taylorTerms), number(1)
	for n := range c {
		c[n] = number(0).Mul(term, number(derivatives[n%len(derivatives)]))
		term.Mul(term, rate).Quo(term, number(float64(n+1)))
	}
	for n := len(c) - 1; n > degree; n-- {
		// Subtract the multiple of T_n(x/reach) that cancels the power n; t runs through its coefficients.
		t, height := number(0).Set(c[n]), number(0).Abs(c[n])
		for j := 1; 2*j <= n; j++ {
			t.Mul(t, number(-reach*reach*float64((n-2*j+2)*(n-2*j+1)))).Quo(t, number(float64(4*j*(n-j))))
			c[n-2*j].Sub(c[n-2*j], t)
		}
		for range n {
			height.Mul(height, number(reach/2))
		}
		h, _ := height.Float64()
		bound += float64(2 * h)
	}
	for _, v := range c[:degree+1] {
		f, _ := v.Float64()
		coefficients = append(coefficients, f)
	}
	return coefficients, bound
}

func everyOther(c []float64) (kept []float64) {
	for i := 0; i < len(c); i += 2 {
		kept = append(kept, c[i])
	}
	return kept
}

func writePhase(b *bytes.Buffer, rate *big.Float, reach float64, terms int) {
	cos, cosBound := fit([]float64{1, 0, -1, 0}, rate, reach, 2*((terms+1)/2)-2)
	sin, sinBound := fit([]float64{0, 1, 0, -1}, rate, reach, 2*(terms/2)-1)
	lead := cos[len(cos)-1]
	for _, c := range [][]float64{cos, sin} {
		for i := range c {
			c[i] /= lead
		}
	}
	fmt.Fprintf(b, "{\nterms: %d, bound: %.2e, cosBound: %.2e, lead: %v,\ncos: %#v,\nsin: %#v,\n},\n",
		terms, math.Hypot(cosBound, sinBound), cosBound, lead, everyOther(cos), everyOther(sin[1:]))
}

func polynomialTables() []byte {
	var b bytes.Buffer
	fmt.Fprintf(&b, `%spackage kernels

// The most terms that the float32 assembly evaluates.
const (
singleShortTerms = %d
singleLongTerms = %d
singleExpTerms = %d
)

// longPhases approximate cos(πx) and sin(πx) for |x| ≤ 1/2.
var longPhases = []phasePolynomial{
`, banner, singleShortTerms, singleLongTerms, singleExpTerms)
	for _, terms := range longTerms {
		writePhase(&b, digits(piDigits), 0.5, terms)
	}
	b.WriteString("}\n\n// shortPhases approximate cos(x) and sin(x) for |x| ≤ reach.\nvar shortPhases = []phaseRange{\n")
	for _, reach := range shortRanges {
		fmt.Fprintf(&b, "{reach: %v, fits: []phasePolynomial{\n", reach)
		for _, terms := range shortTerms {
			writePhase(&b, number(1), reach, terms)
			if _, bound := fit([]float64{0, 1, 0, -1}, number(1), reach, 2*(terms/2)-1); bound < 1e-18 && terms%2 == 0 {
				break
			}
		}
		b.WriteString("}},\n")
	}
	b.WriteString("}\n\n// powersOfTwo approximate 2^x for |x| ≤ 1/2.\nvar powersOfTwo = []expPolynomial{\n")
	for _, terms := range expTerms {
		c, bound := fit([]float64{1}, digits(ln2Digits), 0.5, terms-1)
		fmt.Fprintf(&b, "{bound: %.2e, coefficients: %#v},\n", bound*math.Sqrt2, c)
	}
	b.WriteString("}\n")
	return b.Bytes()
}
