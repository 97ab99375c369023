package main

import (
	"testing"

	"github.com/dmxcheck/dmxcheck/internal/system"
	"github.com/dmxcheck/dmxcheck/model"
)

func TestEveryProtocolCanRunOverTCP(t *testing.T) {
	for _, p := range app.Protocols {
		sys, err := system.New(p, model.Settings{Nodes: 3})
		if err == nil {
			_, err = sys.WireLayout()
		}
		if err != nil {
			t.Error(err)
		}
	}
}
