package model_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/dmxcheck/dmxcheck/model"
)

func TestDriftIsReadExactly(t *testing.T) {
	for text, want := range map[string]model.Drift{
		"0": 0, "0%": 0, "1%": model.Percent, " 19.9 % ": 199_000 * model.PPM, ".5%": model.Percent / 2,
		"50ppm": 50 * model.PPM, "050 PPM": 50 * model.PPM, "0.0000001%": 1,
	} {
		var got model.Drift
		if err := got.UnmarshalText([]byte(text)); err != nil || got != want {
			t.Errorf("%q is read as %v, %v; want %v", text, got, err, want)
		}
	}
	// A bare 0.01 or 1 could mean one percent or not.
	for _, text := range []string{"", "1", "0.01", "-1%", "1e2%", "1/2%", "0.00000001%", "1,5%", "inf"} {
		if new(model.Drift).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestTimingSurvivesJSON(t *testing.T) {
	timing := model.Timing{Delay: model.Forever, Drift: 50 * model.PPM, Pause: 2500 * time.Millisecond}
	data, _ := json.Marshal(timing)
	if want := `{"delay":"inf","drift":"0.005%","pause":"2.5s"}`; string(data) != want {
		t.Errorf("got %s, want %s", data, want)
	}
	var read model.Timing
	if err := json.Unmarshal(data, &read); err != nil || read != timing {
		t.Errorf("read %v, %v", read, err)
	}
}

func FuzzDrift(f *testing.F) {
	f.Add("19.5%")
	f.Add("50ppm")
	f.Fuzz(func(t *testing.T, text string) {
		var read, again model.Drift
		if read.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := again.UnmarshalText([]byte(read.String())); err != nil || again != read {
			t.Errorf("%q is read as %v, and that as %v, %v", text, read, again, err)
		}
	})
}
