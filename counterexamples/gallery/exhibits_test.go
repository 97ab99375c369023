package gallery_test

// An exhibit is what one command finds.
type exhibit struct {
	Name, Title, Flags string
	// Story is two sentences. Read it again when the trace changes.
	Story string
}

var exhibits = []exhibit{{
	"voting-deadlock", "Majority voting deadlocks",
	"-proto voting -n 3 -rounds 1 -props deadlock",
	"Each of three nodes requests, and votes for itself, before it hears of the others. " +
		"All need two votes and hold one, and a vote comes back only when its holder exits.",
}, {
	"maekawa-deadlock", "Maekawa's algorithm deadlocks",
	"-proto maekawa -n 3 -rounds 1 -props deadlock",
	"The voting sets are {P1,P2}, {P2,P3} and {P3,P1}, and each node gives its own vote to itself. " +
		"Each then waits for the vote of the next, in a circle.",
}, {
	"lamport-without-fifo", "Lamport's algorithm without FIFO channels",
	"-proto lamport -n 2 -rounds 1 -net unordered -props mutex",
	"P1's REPLY overtakes its own REQUEST, so P2 has every reply and sees no earlier request in its queue. " +
		"P2 enters, and so does P1, whose request really is the earliest.",
}, {
	"unfair-ring", "The token ring is unfair",
	"-proto ring -n 3 -rounds 1 -props fifo",
	"One node requests, and its application then prompts another to do the same, " +
		"so the first request happened before the second. " +
		"The token knows nothing of that, and serves whichever it reaches first.",
}, {
	"priority-starvation", "A priority queue starves a node",
	"-proto central -n 3 -rounds inf -net fifo -opt queue=lowest -props starvation",
	"The server grants the lock to the lowest node in its queue. " +
		"P1 and P2 take turns, each back in the queue before the other's RELEASE arrives, so P3 waits for ever.",
}, {
	"lamport-quiz", "Quiz: P2's RELEASE makes P3 drop P1's request",
	"-proto lamport -n 3 -rounds 1 -requesters 1,2 -opt release=head -props lamport-quiz",
	"P1 and then P2 use the lock, and P2's RELEASE reaches P3 before P1's does, which FIFO channels allow. " +
		"If a RELEASE pops the head of the queue, as it is often taught, P3 drops P1's request; " +
		"in Lamport's own algorithm a RELEASE removes only its sender's.",
}, {
	"voting-quiz", "Quiz: a voter queues two requests of P1",
	"-proto voting -n 5 -rounds 2,1 -requesters 1,2 -opt release=voters -props voting-quiz",
	"A node that has voted for P2 queues P1's request, and P1 wins without it. " +
		"If RELEASE goes only to those who voted, that node never hears that P1 is done, " +
		"and queues its next request too.",
}}

const readme = `# Gallery

Well-known counterexamples, each the shortest that the command above its picture finds.
[Pictures](../../docs/pictures.md) explains the marks. To step through one:

~~~sh
dmxcheck replay counterexamples/gallery/voting-deadlock.json -o deadlock.html
~~~
{{range .}}
## {{.Title}}

{{.Story}}

~~~sh
dmxcheck {{.Flags}}
~~~

![{{.Title}}]({{.Name}}.svg)

Trace: [{{.Name}}.json]({{.Name}}.json)
{{end}}
## Adding one

Add it to [exhibits_test.go](exhibits_test.go). This writes the traces, the pictures and this page:

~~~sh
` + regenerate + `
~~~
`
