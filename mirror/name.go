package mirror

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	atlas "github.com/atlasgo/atlas-go"
)

// longestName leaves room for .NAME.part within the usual 255 bytes.
const longestName = 240

var (
	formats    = []atlas.Format{atlas.JSON, atlas.CSV, atlas.Parquet, atlas.NDJSON}
	deviceName = regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *\.`)
)

// FileName returns the name under which an export or lookup is saved. It
// refuses an id that would not be one plain file on every system, so that a
// mirror can be copied between them.
func FileName(id string, format atlas.Format) (string, error) {
	name := id + "." + string(format)
	var why string
	switch {
	case !slices.Contains(formats, format):
		why = "its format is unknown"
	case name[0] == '.':
		why = "its id is empty or begins with a dot"
	case strings.ContainsAny(id, `/\:*?"<>|`+string(unicode.ReplacementChar)),
		strings.ContainsFunc(id, func(r rune) bool { return !unicode.IsPrint(r) }):
		why = "its id has a character that a file name cannot"
	case deviceName.MatchString(name):
		why = "Windows reserves that name for a device"
	case len(name) > longestName:
		why = "its id is too long"
	default:
		return name, nil
	}
	return "", fmt.Errorf("%.80q cannot be saved: %s", name, why)
}

// fold is the same for paths that Windows or macOS takes for one file.
func fold(path string) string { return cases.Fold().String(norm.NFC.String(path)) }
