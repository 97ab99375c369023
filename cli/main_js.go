package cli

// main makes the program the playground's, which is what it is in a browser.
func (a App) main() { a.playground().Serve() }

// A browser has no commands.
func playCommand() command { return command{} }
