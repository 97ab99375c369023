package cli

// main makes the program the playground's, which is what it is in a browser.
func (a App) main() { a.playground().Serve() }

// A browser has no use for these commands, and their networking would add a tenth to what it loads.
func playCommand() command { return command{} }
func runCommand() command  { return command{} }
