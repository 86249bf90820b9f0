package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/atlasgo/atlas-go/cmd/atlas/internal/output"
)

// An outputPath is the flag --output. It is "" for standard output.
type outputPath string

func (p *outputPath) String() string { return string(*p) }
func (p *outputPath) Type() string   { return "string" }

func (p *outputPath) Set(text string) error {
	if text == "" {
		return errors.New("it needs a FILE")
	}
	if text != "-" {
		*p = outputPath(text)
	}
	return nil
}

// promisedFormats are the extensions by which other programs would take a file for something other than CSV.
var promisedFormats = []string{
	"json", "ndjson", "ods", "parquet", "xls", "xlsx", // tables
	"geojson", "gpkg", "html", "jpeg", "jpg", "pdf", "png", "shp", "svg", // maps
}

// outputFlag lets the user send a command's table to a file. Unless --format is
// given, it refuses a name that promises a format which the command lacks.
func (a *app) outputFlag(cmd *cobra.Command) {
	a.anyOutputFlag(cmd)
	if cmd.Args == nil {
		cmd.Args = cobra.ArbitraryArgs
	}
	cmd.Args = cobra.MatchAll(cmd.Args, func(cmd *cobra.Command, _ []string) error {
		formats := []string{"csv"}
		if flag := cmd.Flags().Lookup("format"); flag != nil {
			if flag.Changed {
				return nil
			}
			formats = strings.Split(flag.Value.Type(), "|")
		}
		if promised := a.output.format(promisedFormats); promised != "" && !slices.Contains(formats, promised) {
			return fmt.Errorf("%s cannot write .%s; it writes .%s", cmd.Name(), promised, strings.Join(formats, ", ."))
		}
		return nil
	})
}

// anyOutputFlag lets the user send what a command writes to a.Out to a file of any name.
func (a *app) anyOutputFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(&a.output, "output", "o", "write to this `FILE`, which appears only when it is whole")
	onlyOnce(cmd, "", "output")
}

// toTerminal reports whether the command's data will go to a terminal.
func (a *app) toTerminal() bool { return a.OutIsTerminal && a.output == "" }

// withOutput runs write with a.Out set to the command's destination. It also
// reports whether any data went where it cannot be taken back.
func (a *app) withOutput(write func() error) (sent bool, err error) {
	stdout, isTerminal := a.Out, a.OutIsTerminal
	defer func() { a.Out, a.OutIsTerminal = stdout, isTerminal }()
	a.OutIsTerminal = a.toTerminal()

	if a.output == "" {
		stream := &usedWriter{Writer: stdout}
		a.Out = stream
		err = write()
		return stream.used, err
	}
	opened := false
	err = output.WriteFile(string(a.output), func(file io.Writer) error {
		opened = true
		a.Out = file
		return write()
	})
	if !opened {
		err = usageError(err)
	}
	return false, err
}

// A usedWriter notes whether it was written to.
type usedWriter struct {
	io.Writer
	used bool
}

func (w *usedWriter) Write(data []byte) (int, error) {
	w.used = w.used || len(data) > 0
	return w.Writer.Write(data)
}
