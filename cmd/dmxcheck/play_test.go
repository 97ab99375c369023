package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/browsertest"
)

// A student uses the playground in a browser.
type student struct {
	*browsertest.Browser
	t       *testing.T
	address string
}

func newStudent(t *testing.T) *student {
	if os.Getenv("DMXCHECK_LONG") != "1" {
		t.Skip("this compiles the program to WebAssembly; DMXCHECK_LONG=1 runs it")
	}
	return &student{Browser: browsertest.Start(t), t: t}
}

func (s *student) waitFor(selector string) {
	s.t.Helper()
	s.Expect(fmt.Sprintf(`new Promise(done => {
		setInterval(() => document.querySelector(%q) && done(true), 20);
		setTimeout(() => done(false), 90000);
	})`, selector), true)
}

func (s *student) settle() { s.waitFor("body[aria-busy=false]") }

func (s *student) visit(link string) {
	s.Open(s.address + link)
	s.settle()
}

func (s *student) click(selectors ...string) {
	s.t.Helper()
	for _, selector := range selectors {
		element := fmt.Sprintf("document.querySelector(%q)", selector)
		s.Eval(element + `.scrollIntoView({block: "center"})`)
		s.Click(element)
		s.settle()
	}
}

func (s *student) choose(control, value string) {
	s.Eval(fmt.Sprintf(`(e => { e.value = %q; e.dispatchEvent(new Event("change")) })(document.querySelector(%q))`,
		value, control))
	s.settle()
}

func (s *student) check() {
	s.click("#check")
	s.waitFor("#report .result")
}

func runIn(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
}

func TestThePlayground(t *testing.T) {
	s, dir := newStudent(t), t.TempDir()
	runIn(t, dir, "dmxcheck", "play", "-o", "course/play")
	size := int64(0)
	files, _ := filepath.Glob(filepath.Join(dir, "course/play/*"))
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			size += info.Size()
		}
	}
	t.Logf("the site has %d bytes", size)
	if size > 5_000_000 {
		t.Error("that is over 5 MB")
	}
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	s.address = server.URL + "/course/play/"
	for _, part := range []func(*student){playsTheNetwork, checksAndSaves, solvesAQuiz, playsDuringALongCheck} {
		part(s)
	}
}

func playsTheNetwork(s *student) {
	s.visit("")
	s.click("#node-P1 .request", "#node-P2 .deliver", "#node-P3 .delay", "#run")
	s.waitFor("#run:disabled")
	s.Shows("#node-P1 .moves, .delayed .deliver", "has no REPLY from P3|REQUEST ts=1 from P1")
	s.click("#node-P3 .drop")
	s.Shows("#findings h2", "Step 4 violates deadlock and starvation")
	s.Expect(`document.querySelector("[name=drops]").value`, 1)
	s.click("#undo")

	const all = `document.querySelector("main").textContent`
	before := s.Eval(all)
	s.visit(s.Eval("location.hash").(string))
	s.Expect(all, before)
	s.Shows("#where", "step 3 of 4")

	s.Eval(`document.querySelector(".flying").dispatchEvent(new MouseEvent("click"))`)
	s.Shows("#menu button", "deliver|resume|drop|duplicate")
	s.click("#menu button", "#node-P1 .deliver")
	s.Shows(".node .badge", "inside|idle|idle")

	s.visit("#proto=lamprot")
	s.Expect(`document.querySelector("#notice").textContent.includes("cannot be followed")`, true)
}

func checksAndSaves(s *student) {
	s.visit("")
	s.choose("[name=proto]", "maekawa")
	s.choose("[name=rounds]", "many")
	s.click("#check")
	s.Expect(`document.querySelector("#notice").textContent.startsWith("-rounds")`, true)
	s.choose("[name=rounds]", "1")
	s.check()
	s.Shows(".result .badge", "holds|violated|violated|violated")
	s.click(".violated button")
	s.Shows("#findings h2", "Step 6 violates deadlock and starvation")

	downloads := s.t.TempDir()
	s.Call("Page.setDownloadBehavior", browsertest.Params{"behavior": "allow", "downloadPath": downloads})
	s.choose("#export", "json")
	s.visit("#proto=ring")
	path := filepath.Join(downloads, "maekawa.json")
	if trace, err := counterexamples.Load(path); err != nil || trace.Property != "deadlock" {
		s.t.Fatalf("the saved trace is %+v, error %v", trace, err)
	}
	text, _ := os.ReadFile(path)
	s.Eval(fmt.Sprintf(`{
		const dataTransfer = new DataTransfer();
		dataTransfer.items.add(new File([%q], "maekawa.json"));
		dispatchEvent(new DragEvent("drop", {dataTransfer}));
	}`, text))
	s.settle()
	s.Shows("[name=proto] :checked, #findings h2", "maekawa|Step 6 violates deadlock and starvation")
}

func solvesAQuiz(s *student) {
	s.visit("")
	s.choose("[name=puzzle]", "0")
	s.check()
	s.Shows(".result .badge", "impossible")
	s.choose("[name=puzzle]", "1")
	s.click("#node-P1 .request", "#node-P3 .deliver", "#node-P2 .deliver", "#node-P2 .request")
	for range 3 {
		s.click("#node-P1 .deliver:enabled")
	}
	s.click("#node-P3 .deliver", "#node-P1 .exit")
	for range 3 {
		s.click("#node-P2 .deliver:enabled")
	}
	s.click("#node-P2 .exit")
	s.Shows("#findings h2", "")
	s.click("#node-P3 .message:last-child .deliver")
	s.Shows("#findings h2", "It happens, in step 14")
}

func playsDuringALongCheck(s *student) {
	s.visit("#proto=lamport&n=5&rounds=2&reduce=false&props=mutex")
	s.click("#check", "#node-P1 .request")
	s.Shows("#check, #where", "Stop|step 1")
	s.click("#check")
	s.Shows("#check, #report", "Check every ordering|")
}

func TestThePlaygroundOfOnesOwnModule(t *testing.T) {
	s, dir := newStudent(t), t.TempDir()
	runIn(t, dir, "dmxcheck", "new", ".")
	runIn(t, dir, "go", "build", "-o", "mine")
	command := exec.CommandContext(t.Context(), "./mine", "play")
	command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
	command.Stderr = t.Output()
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	line, _ := bufio.NewReader(output).ReadString('\n')
	s.address = regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(line)
	if s.address == "" {
		t.Fatalf("no address in %q", line)
	}
	s.visit("")
	s.Shows("[name=proto] option", "my-lock")
	s.check()
	s.Shows(".result .badge", "holds|holds|holds|holds")
}
