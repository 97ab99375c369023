// Package version names the release.
package version

// Number is that of the release, as in the changelog.
const Number = "0.2.0"
