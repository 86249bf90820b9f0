package world

import (
	"sync"
	"weak"

	"github.com/atlasgo/atlas-go/mockserver/internal/content"
)

// A File is a download, with the hash that its index declares.
type File struct {
	*content.Body
	ContentHash string
}

func wholeFile(mediaType string, data []byte) *File {
	body := content.New(mediaType, data)
	return &File{Body: body, ContentHash: body.Hash.String()}
}

// A Listing is what an index says of a file.
type Listing struct {
	Size        int64
	ContentHash string
}

// A fileRecipe gives a file and its listing, each made on first use.
type fileRecipe struct {
	file    func() *File
	listing func() Listing
}

// newFileRecipe keeps the listing for good, and the file too unless it is transient.
func newFileRecipe(build func() *File, transient bool) fileRecipe {
	file := sync.OnceValue(build)
	if transient {
		file = whileInUse(build)
	}
	return fileRecipe{file: file, listing: listingOf(file)}
}

func listingOf(file func() *File) func() Listing {
	return sync.OnceValue(func() Listing {
		f := file()
		return Listing{Size: f.Size, ContentHash: f.ContentHash}
	})
}

// A fileSet is the files of an export or a lookup, by format.
type fileSet struct {
	Files    map[string]func() *File
	listings map[string]func() Listing
}

func newFileSet() fileSet {
	return fileSet{Files: map[string]func() *File{}, listings: map[string]func() Listing{}}
}

// Listing describes one of the files.
func (s fileSet) Listing(format string) Listing { return s.listings[format]() }

func (s fileSet) offer(format string, r fileRecipe) {
	s.Files[format], s.listings[format] = r.file, r.listing
}

// offerAll offers files that are kept once they are made.
func (s fileSet) offerAll(files map[string]func() *File) {
	for format, file := range files {
		s.offer(format, newFileRecipe(file, false))
	}
}

// whileInUse is like [sync.OnceValue], but lets the value go once two garbage
// collections have passed with no call, and then builds it again.
func whileInUse[T any](build func() *T) func() *T {
	var (
		mu     sync.Mutex
		held   weak.Pointer[T]
		recent sync.Pool // only keeps the value alive
	)
	return func() *T {
		mu.Lock()
		defer mu.Unlock()
		value := held.Value()
		if value == nil {
			value = build()
			held = weak.Make(value)
		}
		recent.Put(value)
		return value
	}
}
