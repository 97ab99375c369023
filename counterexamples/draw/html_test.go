package draw_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/counterexamples/draw"
	"github.com/dmxcheck/dmxcheck/internal/browsertest"
	"github.com/dmxcheck/dmxcheck/internal/printable"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
	"github.com/dmxcheck/dmxcheck/protocols"
)

func TestInChromium(t *testing.T) {
	b := &browser{browsertest.Start(t), t}
	for _, check := range []func(*browser){
		checkStepping, checkLasso, checkCrowd, checkAddress, checkState, checkDarkMode, checkHostileText, checkTextFits,
	} {
		check(b)
	}
}

type browser struct {
	*browsertest.Browser
	t *testing.T
}

func (b *browser) open(name, content, fragment string) {
	path := filepath.Join(b.t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o666))
	b.Open((&url.URL{Scheme: "file", Path: path, Fragment: fragment}).String())
}

func (b *browser) openPage(trace *counterexamples.Trace, fragment string) {
	b.open("page.html", format(draw.HTML).of(trace), fragment)
}

func checkStepping(b *browser) {
	trace := saved("every-step")
	b.openPage(trace, "")
	b.Shows("#explanation p", trace.Explanation[0])
	b.Press("ArrowRight")
	b.Shows("#position, #note", "Step 15 of 15|fails")
	b.Press("s")
	b.Shows("#text, .phase", "P1 exits|idle|waiting|idle|down|idle")
	b.Press("p")
	b.Shows("#text, .current h3, .current .phase, .changed", "P1 timer patience|P1|critical|(timers) [patience] → []")

	b.Press("Home", "ArrowLeft")
	b.Shows("#position, #flying, .changed", "Before the first step|In flight: 9")
	b.Press("ArrowRight", "ArrowDown")
	b.Shows("#text, .changed, #flying", "P2 <- P1  HELLO (duplicate)|heard 0 → 1|In flight: 8")
	b.Press("n")
	b.Shows("#text, .changed, #flying", "P2 <- P1  HELLO|heard 1 → 2|In flight: 7")
	b.Click(`document.getElementById("forward")`)
	b.Shows("#text, .current .phase", "P3 crashes|down")
	b.Expect(`picture.textContent.includes("loses HELLO") && byId("note").textContent.includes("P1's HELLO")`, true)
	b.Click(`[...document.querySelectorAll("#captions p")].find(e => e.textContent === "P3 restarts")`)
	b.Shows("#position", "Step 8 of 15")

	b.openPage(crowd(0), "")
	b.Press("ArrowRight", "n", "p", "s")
	b.Shows("#position, #flying", "Before the first step|Nothing in flight")
}

func checkLasso(b *browser) {
	trace := saved("lasso")
	b.openPage(trace, "")
	b.Press("ArrowRight")
	b.Shows("#position", fmt.Sprintf("Step %d of %d, in the cycle that repeats for ever",
		len(trace.Steps)-trace.Cycle+1, len(trace.Steps)))
}

// isInView is true if the chosen step's row, dot and words are on the screen, under nothing, at full size.
const isInView = `(() => {
	const row = document.getElementById("cursor").getBoundingClientRect();
	const sheet = picture.getBoundingClientRect();
	const step = run.steps[now - 1];
	const shows = (x) => picture.contains(document.elementFromPoint(sheet.left + x, row.top + row.height / 2));
	const text = document.getElementById("text").getBoundingClientRect();
	return [step.left + 1, run.lanes[step.lane], step.right - 1].every(shows) && text.bottom <= innerHeight &&
		sheet.width === picture.viewBox.baseVal.width && document.documentElement.scrollWidth <= innerWidth;
})()`

func checkCrowd(b *browser) {
	trace, _ := wander(system.Of(protocols.Maekawa{Rescind: true}), model.Settings{Nodes: 13}, 80, 1)
	for _, size := range [][2]int{{390, 700}, {1280, 720}, {1440, 900}} {
		b.Resize(size[0], size[1])
		b.openPage(trace, "30")
		for _, key := range []string{"PageDown", "ArrowRight", "ArrowRight", "ArrowRight", "End", "s", "PageUp"} {
			b.Press(key)
			b.Expect(isInView, true)
		}
	}
}

func checkAddress(b *browser) {
	b.openPage(saved("every-step"), "4")
	b.Press("ArrowRight")
	b.Expect(`new Promise(done => {
		const look = () => location.hash === "#4" ? setTimeout(look, 20) : done(location.hash);
		look();
	})`, "#5")
}

func checkState(b *browser) {
	b.openPage(saved("timed"), "5")
	b.Shows("#position, .turn", "Step 5 of 18, at 1.5s|waiting, shared → critical, shared")
	b.Shows(".current > span > .name, .waits", "(timers) |tally.asked |has no OK")
	b.Click(`document.getElementById("unfold")`)
	b.Shows(".current > span > .name", "(timers) |tally.asked |tally.granted ")
}

func checkDarkMode(b *browser) {
	const colors = `[getComputedStyle(document.body).backgroundColor,
		getComputedStyle(document.querySelector("#names rect")).fill].join()`
	for _, c := range [][2]string{
		{"dark", "rgb(20, 24, 29),rgb(230, 235, 240)"}, {"light", "rgb(255, 255, 255),rgb(31, 41, 51)"},
	} {
		b.Call("Emulation.setEmulatedMedia",
			browsertest.Params{"features": []map[string]any{{"name": "prefers-color-scheme", "value": c[0]}}})
		b.Expect(colors, c[1])
	}
}

func checkHostileText(b *browser) {
	const tags = `[...new Set([...document.querySelectorAll("*")].map(e => e.localName))].sort().join()`
	b.openPage(withText("x"), "13")
	tame, text := b.Eval(tags), printable.Line(hostile)
	b.openPage(withText(hostile), "13")
	b.Expect(tags, tame)
	b.Shows("#explanation p, #text, ins", strings.Repeat(text+"|", 3)+text+"critical")
}

func checkTextFits(b *browser) {
	for _, trace := range []*counterexamples.Trace{
		saved("every-step"), saved("lasso"), saved("timed"), crowd(40),
		withText(hostile), withText(strings.Repeat("W", 200)),
	} {
		b.open("picture.svg", format(draw.SVG).of(trace), "")
		// Viewers without Helvetica get a wider typeface.
		b.Eval(`document.querySelector("svg").style.fontFamily = "'DejaVu Sans', Verdana, sans-serif"`)
		b.Expect(`(sheet => [...document.querySelectorAll("text")].filter(e => {
			const r = e.getBoundingClientRect();
			return r.left < sheet.left || r.right > sheet.right || r.bottom > sheet.bottom;
		}).map(e => e.textContent).join("|"))(document.querySelector("svg").getBoundingClientRect())`, "")
	}
}
