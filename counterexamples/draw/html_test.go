package draw_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	for _, check := range []func(*browser){checkStepping, checkLasso, checkCrowd, checkHostileText, checkTextFits} {
		check(b)
	}
	for _, trouble := range b.troubles {
		t.Error(trouble)
	}
}

func (b *browser) openPage(trace *counterexamples.Trace, fragment string) {
	b.open("page.html", format(draw.HTML).of(trace), fragment)
}

func checkStepping(b *browser) {
	trace := saved("every-step")
	b.openPage(trace, "")
	b.shows("#explanation p", trace.Explanation[0])
	b.press("ArrowRight")
	b.shows("#position, #note", "Step 15 of 15|fails")
	b.press("s")
	b.shows("#text, .phase", "P1 exits|idle|waiting|idle|down|idle")
	b.press("p")
	b.shows("#text, .current h3, .current .phase, .changed", "P1 timer patience|P1|critical|(timers) [patience] → []")

	b.press("Home", "ArrowLeft")
	b.shows("#position, #flying, .changed", "Before the first step|In flight: 9")
	b.press("ArrowRight", "ArrowDown")
	b.shows("#text, .changed, #flying", "P2 <- P1  HELLO (duplicate)|heard 0 → 1|In flight: 8")
	b.press("n")
	b.shows("#text, .changed, #flying", "P2 <- P1  HELLO|heard 1 → 2|In flight: 7")
	b.click(`document.getElementById("forward")`)
	b.shows("#text, .current .phase", "P3 crashes|down")
	b.click(`[...document.querySelectorAll("text")].find(e => e.textContent === "P3 restarts")`)
	b.shows("#position", "Step 8 of 15")

	b.openPage(crowd(0), "")
	b.press("ArrowRight", "n", "p", "s")
	b.shows("#position, #flying", "Before the first step|Nothing in flight")
}

func checkLasso(b *browser) {
	trace := saved("lasso")
	b.openPage(trace, "")
	b.press("ArrowRight")
	b.shows("#position", fmt.Sprintf("Step %d of %d, in the cycle that repeats for ever", len(trace.Steps)-trace.Cycle+1, len(trace.Steps)))
}

// Ten nodes and 300 steps: the step, its row and all the nodes are on the screen at once.
func checkCrowd(b *browser) {
	trace := crowd(300)
	b.openPage(trace, "140")
	b.press("PageDown")
	b.shows("#text", trace.Steps[149].Text)
	b.expect(`[...document.querySelectorAll("#cursor, #names, .node")].filter(e => {
		const r = e.getBoundingClientRect();
		return r.top >= 0 && r.bottom <= innerHeight && r.right <= innerWidth;
	}).length`, 12)
	b.expect(`(() => {
		const row = document.getElementById("cursor").getBoundingClientRect();
		const number = [...document.querySelectorAll("#rows text")].find(e => e.textContent === "150").getBoundingClientRect();
		return number.top > row.top - 2 && number.bottom < row.bottom && number.height >= 10;
	})()`, true)
}

func checkHostileText(b *browser) {
	const tags = `[...new Set([...document.querySelectorAll("*")].map(e => e.localName))].sort().join()`
	b.openPage(withText("x"), "13")
	tame, text := b.eval(tags), printable.Line(hostile)
	b.openPage(withText(hostile), "13")
	b.expect(tags, tame)
	b.shows("#explanation p, #text, ins", strings.Repeat(text+"|", 3)+text+"critical")
}

func checkTextFits(b *browser) {
	for _, trace := range []*counterexamples.Trace{saved("every-step"), saved("lasso"), crowd(40), withText(hostile), withText(strings.Repeat("W", 200))} {
		b.open("picture.svg", format(draw.SVG).of(trace), "")
		// Viewers without Helvetica get a wider typeface.
		b.eval(`document.querySelector("svg").style.fontFamily = "'DejaVu Sans', Verdana, sans-serif"`)
		b.expect(`(sheet => [...document.querySelectorAll("text")].filter(e => {
			const r = e.getBoundingClientRect();
			return r.left < sheet.left || r.right > sheet.right || r.bottom > sheet.bottom;
		}).map(e => e.textContent).join("|"))(document.querySelector("svg").getBoundingClientRect())`, "")
	}
}
