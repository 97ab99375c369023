package counterexamples

import (
	"encoding/json"
	"errors"
)

// Decoding makes a whole struct of each item of a list, even of {} or 0. So the lists
// of a file are first read into types that take no room, and stop at the first excess.

var errHollow = errors.New("the trace is damaged: it lists a node, variable or message that lacks its fields")

// checkSize refuses valid JSON that would take many times its size as a [Trace].
func checkSize(text []byte) error {
	var outline struct {
		Nodes    nodesOutline
		Sends    []filled
		Steps    stepsOutline
		Settings struct{ Requesters shortList }

		Bounds, Explanation shortList
	}
	return unlessMistyped(json.Unmarshal(text, &outline))
}

// unlessMistyped leaves a value of the wrong type to the real decoding, which words it better.
func unlessMistyped(err error) error {
	if errors.As(err, new(*json.UnmarshalTypeError)) {
		return nil
	}
	return err
}

// filled is an item that is no shorter than the least of nodes, variables and messages.
type filled struct{}

func (*filled) UnmarshalJSON(item []byte) error {
	if len(item) < len(`{"name":"","value":""}`) {
		return errHollow
	}
	return nil
}

// A shortList has at most MaxSteps items.
type shortList struct{}

func (*shortList) UnmarshalJSON(list []byte) error {
	if isLong(list) {
		return errors.New("the trace is damaged: one of its lists is far too long")
	}
	return nil
}

func isLong(list []byte) bool {
	if len(list) <= MaxSteps {
		return false
	}
	var items []struct{}
	_ = json.Unmarshal(list, &items) // which counts items of the wrong type too
	return len(items) > MaxSteps
}

type nodeOutline struct {
	Timers shortList
	Vars   []filled
}

type nodesOutline struct{}

func (*nodesOutline) UnmarshalJSON(list []byte) error {
	if err := new(shortList).UnmarshalJSON(list); err != nil {
		return err
	}
	return unlessMistyped(json.Unmarshal(list, new([]nodeOutline)))
}

type stepsOutline struct{}

func (*stepsOutline) UnmarshalJSON(list []byte) error {
	if isLong(list) {
		return errTooLong
	}
	var steps []struct {
		Sends []filled
		After nodeOutline
	}
	return unlessMistyped(json.Unmarshal(list, &steps))
}
