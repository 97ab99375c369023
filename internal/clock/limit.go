package clock

import "math"

// MaxTicks is the highest [Reading]. No search comes near it, but a lock that runs may.
const MaxTicks = math.MaxInt32
