// Package gallery is a folder of well-known counterexamples, shown in its README.
// It has nothing to import: its test replays them, and can write them anew.
package gallery
