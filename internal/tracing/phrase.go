package tracing

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/dmxcheck/dmxcheck/counterexamples"
	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/internal/zone"
	"github.com/dmxcheck/dmxcheck/model"
)

// A phrase is the words for one step, or for an assertion, and what they say before any state is known.
type phrase struct {
	// written is the phrase as it was typed or saved. In words, it is turned round as a report would have it.
	written, words string
	kind           model.Kind
	node, peer     model.Node
	// assertion is nil for a step.
	assertion *assertion
	// at is nil unless the phrase gives a time.
	at *zone.Time
	// line is where the words were typed.
	line int
	// saved is the message of a saved step, or the zero Message; nil if the step was typed.
	saved *counterexamples.Message
}

// pattern ignores letter case. In it, NODE stands for the name of a node, and TIME for a duration.
// It is compiled when first used, since all of them together take longer than a small check.
func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		names := strings.NewReplacer("NODE", `[psn]\d+`, "TIME", `(?:\d+(?:\.\d+)? ?(?:h|ms|m|s|us|µs|ns))+`)
		return regexp.MustCompile("(?i)" + names.Replace(expression))
	})
}

var (
	// A step may follow a bullet, its number and its time.
	lineShape = pattern(`^(?:[-*•] +)?(?:(?:step )?\d+[.):]? *)??(?:(?:at |t ?= ?|@ ?)?(TIME)[:,]? +)?` +
		`((?:NODE|node \d+).*)$`)
	timeAtEnd   = pattern(`^([^#/]*?),? +at +(TIME) *((?:#|//).*)?$`)
	phraseShape = pattern(`^(NODE) *(?:is +)?(< *-|←|[a-z]+) *(NODE\b)?`)
	faultMark   = pattern(`\b(lost|duplicate) *\)? *$`)
	comment     = pattern(`#|//`)
	looseRemark = pattern(`\s(#|//)(\s|$)`)
	token       = pattern(`[\pL\pN_]+|[^\s,()]`)
	secondStep  = pattern(`^[^#/]*(?:;|,? and|,? then) +NODE +[a-z<-]`)
	nodeAlias   = pattern(`\bn(\d+)\b`)
)

const (
	theLock  = `(?: +(?:the +)?(?:lock|critical +section|cs))`
	receiver = `^(NODE) +(?:receives?|gets?) +(?:an? +|the +)?`
	// remark is what may follow the words of a step: a full stop, and a comment.
	remark = ` *\.? *((?:#|//).*)?$`
)

// rewordings turn the ways in which people write a step into the way of a report. They apply in turn.
var rewordings = []struct {
	shape func() *regexp.Regexp
	into  string
}{
	{pattern(`^node (\d+)`), "P$1"},
	{pattern(`^(NODE) *: *`), "$1 "},
	{pattern(`^([^#/]*? (?:from|by|suspects?|notices?|->|<-) +)node (\d+)`), "${1}P$2"},
	{pattern(`^(NODE) *(?:-+ *>+|→) *(NODE)\b *:?`), "$2 <- $1 "},
	{pattern(`^(NODE) *(?:<-+|←) *(NODE) *:`), "$1 <- $2 "},
	{pattern(receiver + `(?:message +)?([^#]*?) *\bfrom +(NODE)\b(?:\.( |$))?`), "$1 <- $3 $2$4"},
	{pattern(receiver + `(NODE)['’]s\b`), "$1 <- $2"},
	{pattern(`^(NODE) +(?:gets?|acquires?|takes?)` + theLock), "$1 enters"},
	{pattern(receiver), "$1 <- "},
	{pattern(`^(NODE) +(?:exits?|releases?|unlocks?)` + theLock + `?` + remark), "$1 exits $2"},
	{pattern(`^(NODE) +leaves?` + theLock + remark), "$1 exits $2"},
	{pattern(`^(NODE) +(?:requests?|asks? +for)` + theLock + `?` + remark), "$1 requests $2"},
	{pattern(`^(NODE) +(?:wants?|asks?|requests?|tries)(?: +to +enter)?` + theLock + `?` + remark), "$1 requests $2"},
	{pattern(`^(NODE) +requests?,? +\(?exclusive\b\)?`), "$1 requests"},
	{pattern(`^(NODE) +(?:is +)?(?:cut +off|partitioned|disconnect(?:s|ed)?)` + remark), "$1 is cut off $2"},
	{pattern(`^(NODE) +(?:heals?|is +(?:healed|reconnected))` + remark), "$1 reconnects $2"},
	{pattern(`^(NODE) +(?:cancels?|withdraws?)(?: +its +request)?` + remark), "$1 cancels $2"},
	{pattern(`^(NODE)(?:['’]s)? +timer +([^#]*?) *\b(?:fires|expires|runs +out)` + remark), "$1 timer $2 $3"},
	{pattern(`^(NODE) +times +out` + remark), "$1 timer $2"},
}

// verbs are in the singular: a final s is optional.
var verbs = map[string]model.Kind{
	"<-": model.Deliver, "request": model.Request, "exit": model.Exit, "timer": model.Timer, "notice": model.Suspect,
	"suspect": model.FalseAlarm, "crash": model.Crash, "crashe": model.Crash, "restart": model.Restart,
	"leave": model.Leave, "join": model.Join, "cancel": model.Cancel, "cut": model.Partition, "reconnect": model.Heal,
}

// sendingVerbs are as [verbOf] leaves them.
var sendingVerbs = []string{"send", "broadcast", "multicast", "reply", "replie", "answer", "grant", "vote", "forward"}

func verbOf(word string) string {
	return strings.TrimSuffix(strings.ReplaceAll(plain(word), " ", ""), "s")
}

func parsePhrase(line string) (phrase, error) {
	line = strings.TrimSpace(evenSpaces(line))
	notAStep := fmt.Errorf(`%s is not a step: want one such as "P1 requests", "P2 <- P1 REQUEST" or "P1 exits"`,
		quote(line))
	parts := lineShape().FindStringSubmatch(line)
	if parts == nil {
		return phrase{}, notAStep
	}
	ph := phrase{written: parts[2], words: parts[2]}
	if err := ph.readTime(parts[1]); err != nil {
		return ph, err
	}
	for _, r := range rewordings {
		ph.words = strings.TrimSpace(r.shape().ReplaceAllString(ph.words, r.into))
	}

	parts = phraseShape().FindStringSubmatch(ph.words)
	if parts == nil {
		return ph, notAStep
	}
	verb := verbOf(parts[2])
	ph.kind, ph.assertion = verbs[verb], assertionIn(ph.words)
	switch {
	case slices.Contains(sendingVerbs, verb):
		return ph, fmt.Errorf(`%s is not a step: a node sends within the step that makes it, `+
			`and "P2 receives REQUEST from P1" delivers the message`, quote(line))
	case ph.kind == 0 && ph.assertion == nil:
		return ph, notAStep
	}
	if mark := faultMark().FindStringSubmatch(uncommented(ph.words, "")); mark != nil && ph.kind == model.Deliver {
		ph.kind = model.Duplicate
		if strings.EqualFold(mark[1], "lost") {
			ph.kind = model.Drop
		}
	}
	if parts[3] != "" && system.Consumes(ph.kind) {
		if err := readNode(&ph.peer, parts[3]); err != nil {
			return ph, err
		}
	}
	return ph, readNode(&ph.node, parts[1])
}

// readTime takes the time that stood before the words, or else one that follows them, as in "P1 exits at 3s".
func (ph *phrase) readTime(text string) error {
	if parts := timeAtEnd().FindStringSubmatch(ph.words); parts != nil && text == "" {
		ph.words, text = parts[1], parts[2]
	}
	if text == "" {
		return nil
	}
	at, err := zone.Parse(strings.ToLower(strings.ReplaceAll(text, " ", "")))
	if err != nil {
		return fmt.Errorf("%s is too long a time", quote(text))
	}
	ph.at = &at
	return nil
}

func readNode(node *model.Node, name string) error {
	return node.UnmarshalText([]byte(nodeAlias().ReplaceAllString(name, "P$1")))
}

// plain is the same for words that differ only in case, spacing, commas, round brackets, or N1 for P1.
func plain(words string) string {
	words = strings.ToLower(strings.ReplaceAll(evenSpaces(words), "←", "<-"))
	tokens := token().FindAllString(nodeAlias().ReplaceAllString(words, "p$1"), -1)
	return strings.Join(append(tokens, ""), " ")
}

// evenSpaces turns tabs, and the spaces of word processors, into plain ones.
func evenSpaces(line string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, line)
}

func quote(line string) string { return fmt.Sprintf("%.80q", line) }

// uncommented cuts the comment off typed words, as they are read for a step whose own
// text may hold a comment mark.
func uncommented(words, text string) string {
	start, mark := 0, comment
	if comment().MatchString(text) {
		mark = looseRemark
	}
	if strings.HasPrefix(words, text) {
		start = len(text)
	}
	if at := mark().FindStringIndex(words[start:]); at != nil {
		return strings.TrimSpace(words[:start+at[0]])
	}
	return words
}
