// This program checks MyLock, and has all the flags and commands of dmxcheck:
//
//	go run . -n 3
//	go run . help
package main

import "github.com/dmxcheck/dmxcheck/cli"

func main() { cli.Main(MyLock{}) }
