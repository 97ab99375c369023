//go:build !js

package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"math"
	"net"
	"net/http"
	"path"
	"reflect"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dmxcheck/dmxcheck/cli/internal/site"
	"github.com/dmxcheck/dmxcheck/internal/printable"
)

func playCommand() command {
	return command{
		name: "play", summary: "open a playground in the browser, or write one for a course page",
		details: "It is this program, compiled to WebAssembly. Making it needs Go; using it needs only a browser.",
		define: func(s *session, flags *flag.FlagSet) action {
			var dir string
			var port int
			textFlag(flags, &dir, "o", "write a static site to `DIR`, and serve nothing")
			numberFlag(flags, &port, "port", 1, math.MaxUint16, "serve on this `PORT` (default: a free one)")
			return func([]string) (status, error) {
				if dir == "" {
					return exitOK, s.servePlayground(port)
				}
				if err := refuse(flags, "with -o", "port"); err != nil {
					return 0, err
				}
				return exitOK, s.writePlayground(dir)
			}
		},
	}
}

func (s *session) writePlayground(dir string) error {
	if err := site.CheckFolder(dir); err != nil {
		return err
	}
	files, err := s.buildPlayground()
	if err != nil {
		return err
	}
	if err := files.Write(dir); err != nil {
		return err
	}
	s.printf("Wrote the playground to %s (%s). Put the folder on any web server.\n",
		printable.Line(dir), humanize.Bytes(uint64(files.Size())))
	return nil
}

func (s *session) servePlayground(port int) error {
	listener, err := net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return err
	}
	defer listener.Close()
	files, err := s.buildPlayground()
	if err != nil {
		return err
	}
	s.printf("The playground is at http://%v/ until you press Ctrl-C.\n", listener.Addr())
	server := &http.Server{Handler: files, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(s.ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *session) buildPlayground() (site.Site, error) {
	fmt.Fprintln(s.stderr, "Compiling to WebAssembly, which may take a minute the first time.")
	return site.Build(s.ctx, s.mainPackage())
}

// mainPackage is that of the running program.
func (s *session) mainPackage() site.Package {
	build, ok := debug.ReadBuildInfo()
	if !ok || build.Path == "command-line-arguments" {
		return site.Package{Path: "."}
	}
	// A test of a main package is that package too.
	main := site.Package{Path: strings.TrimSuffix(build.Path, ".test")}
	library := path.Dir(reflect.TypeFor[App]().PkgPath())
	if folder, inLibrary := strings.CutPrefix(main.Path, library+"/"); inLibrary && s.Source != nil {
		if _, err := fs.Stat(s.Source, folder); err == nil {
			main.Source = s.Source
		}
	}
	return main
}
