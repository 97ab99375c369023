package svg

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The colours. Those of messages leave amber and red to the phases.
const (
	ink       = "#1f2933"
	muted     = "#66717e"
	faint     = "#b9c1ca"
	amber     = "#f5b942"
	brown     = "#9a6700"
	red       = "#d6332b"
	teal      = "#2a9d8f"
	paper     = "#ffffff"
	stripe    = "#f6f8fa"
	tint      = "#eef0fd"
	indigo    = "#4c51bf"
	highlight = "#fff6d6"
)

var messageColors = []string{"#1769c2", "#0f8558", "#8a3fc4", "#a85d10", "#c2308a", "#0b8496", "#667a0f"}

// inTheDark has what each colour turns into.
var inTheDark = map[string]string{
	ink: "#e6ebf0", muted: "#9aa6b2", faint: "#4a5560", amber: "#d9a030", brown: "#e8b84f", red: "#f2645a",
	teal: "#45c4b4", paper: "#14181d", stripe: "#1c2229", tint: "#242848", indigo: "#a3a8f7", highlight: "#453c18",
	messageColors[0]: "#6cb2ff", messageColors[1]: "#52d19c", messageColors[2]: "#c896f5", messageColors[3]: "#eba45c",
	messageColors[4]: "#f583c6", messageColors[5]: "#54cfe0", messageColors[6]: "#b5cc55",
}

// DarkStyle is a style sheet that recolours the images of a page while the system is in dark mode.
func DarkStyle() string {
	var style strings.Builder
	for _, color := range slices.Sorted(maps.Keys(inTheDark)) {
		fmt.Fprintf(&style, "[fill=%[1]q] { fill: %[2]s; } [stroke=%[1]q] { stroke: %[2]s; }\n",
			color, inTheDark[color])
	}
	return "@media screen and (prefers-color-scheme: dark) {\n" + style.String() + "}\n"
}
