//go:build !unix

package redistest

import "os"

// There are no such signals here.
var suspend, resume os.Signal
