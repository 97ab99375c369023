package cli

import (
	"github.com/dmxcheck/dmxcheck/explore"
	"github.com/dmxcheck/dmxcheck/internal/version"
	"github.com/dmxcheck/dmxcheck/model"
)

type costTableJSON struct {
	Version string        `json:"version"`
	Budget  int           `json:"budget"`
	Rows    []costRowJSON `json:"protocols"`
}

type costRowJSON struct {
	Protocol        string              `json:"protocol"`
	Error           string              `json:"error,omitempty"`
	Costs           map[string]costJSON `json:"costs,omitempty"`
	OvertakenRounds model.Rounds        `json:"overtaken_rounds,omitempty"`
	Check           *reportJSON         `json:"check,omitempty"`
}

type costJSON struct {
	Least     *float64 `json:"least"`
	Most      *float64 `json:"most"`
	Unbounded bool     `json:"unbounded"`
	Complete  bool     `json:"complete"`
	Stuck     bool     `json:"stuck"`
}

func costAsJSON(c explore.Cost) costJSON {
	j := costJSON{Unbounded: c.Unbounded, Complete: !c.Partial, Stuck: c.Stuck}
	if c.Found {
		j.Least = &c.Least
	}
	if c.Found && !c.Unbounded {
		j.Most = &c.Most
	}
	return j
}

func costsAsJSON(rows []costRow, budget int) costTableJSON {
	table := costTableJSON{Version: version.Number, Budget: budget}
	for _, r := range rows {
		if r.err != nil {
			table.Rows = append(table.Rows, costRowJSON{Protocol: r.protocol, Error: r.err.Error()})
			continue
		}
		table.Rows = append(table.Rows, costRowJSON{
			Protocol: r.protocol, OvertakenRounds: r.OvertakenRounds, Check: new(findings{Report: r.Verdicts}.asJSON()),
			Costs: map[string]costJSON{
				"messages_alone":      costAsJSON(r.Alone.Messages),
				"client_delay":        costAsJSON(r.Alone.ClientDelay),
				"messages_first":      costAsJSON(r.First.Messages),
				"client_delay_first":  costAsJSON(r.First.ClientDelay),
				"messages_second":     costAsJSON(r.Second.Messages),
				"client_delay_second": costAsJSON(r.Second.ClientDelay),
				"messages_contended":  costAsJSON(r.Contended),
				"sync_delay":          costAsJSON(r.SyncDelay),
				"overtaken":           costAsJSON(r.Overtaken),
			},
		})
	}
	return table
}
