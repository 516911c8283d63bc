package parquet

import (
	"cmp"
	"errors"
	"fmt"
)

// levelBatch is how many entries' levels are decoded at once.
const levelBatch = 128

var errLevels = errors.New("its levels do not fit the rows")

// A columnReader goes through one leaf's entries: its values, and the marks of nulls and
// empty collections above it. It holds one page and the dictionary.
type columnReader struct {
	at, filled int // within defs and reps
	values     valueReader
	begun      int64 // the rows of this group that it has begun
	defs, reps [levelBatch]uint8

	from   *storedType
	path   string
	width  int
	source *pageSource

	headers            window
	codec              codecID
	inChunk            int64 // entries in the pages to come
	inPage             int   // entries whose levels are still to be decoded
	isFirstPage        bool
	page, dictionary   pageBuffer
	defLevel, repLevel levelReader
	readers            valueReaders
}

func newColumnReader(from *storedType, path string, source *pageSource) *columnReader {
	return &columnReader{
		from: from, path: path, width: from.physical.width(from.length), source: source,
		headers:  window{file: source.file, step: 256},
		defLevel: levelReader{deepest: from.def}, repLevel: levelReader{deepest: from.rep},
	}
}

// start begins on a row group's chunk.
func (c *columnReader) start(k *chunk, rows, dataEnd int64) error {
	_, isKnown := blockCodecs[k.codec]
	switch {
	case k.isEncrypted:
		return errEncrypted
	case k.isElsewhere:
		return fmt.Errorf("column %s is kept in another Parquet file; read that one, and not this summary", c.path)
	case k.physical != c.from.physical:
		return c.failure(errors.New("a row group gives it another type than the schema does"))
	case !isKnown:
		return fmt.Errorf("column %s of the Parquet file is compressed with %s, which is not supported; write the file with snappy, zstd, gzip or LZ4", c.path, k.codec)
	case k.start < int64(len(magic)) || k.size < 0 || k.size > dataEnd-k.start:
		return c.failure(errors.New("its pages lie outside the file's data"))
	case k.entries < rows || c.from.rep == 0 && k.entries != rows:
		return c.failure(fmt.Errorf("it has %d values for %d rows", k.entries, rows))
	}
	c.headers.seek(k.start, k.start+k.size)
	c.codec, c.inChunk, c.isFirstPage, c.begun, c.readers.coded.count = k.codec, k.entries, true, 0, 0
	return nil
}

// failure describes an error that was met in the column's pages.
func (c *columnReader) failure(err error) error {
	switch err.(type) { //nolint:errorlint // these are never wrapped before they come here
	case limitError, readError:
		return err
	default:
		return corrupt("column %s: %v", c.path, err)
	}
}

func (c *columnReader) ended() bool { return c.at == c.filled && c.inPage == 0 && c.inChunk == 0 }

// ready makes sure that defs[at] and reps[at] are the next entry's.
func (c *columnReader) ready() error {
	if c.at < c.filled {
		return nil
	}
	return c.fill()
}

func (c *columnReader) fill() error {
	for c.inPage == 0 {
		if c.inChunk == 0 {
			return c.failure(errLevels)
		} else if err := c.nextPage(); err != nil {
			return c.failure(err)
		}
	}
	c.at, c.filled = 0, min(c.inPage, levelBatch)
	c.inPage -= c.filled
	err := cmp.Or(c.defLevel.fill(c.defs[:c.filled]), c.repLevel.fill(c.reps[:c.filled]))
	if err != nil {
		return c.failure(err)
	}
	return nil
}

// nextRep returns the next entry's repetition level, which is 0 where a row begins or none follows.
func (c *columnReader) nextRep() (uint8, error) {
	if c.ended() {
		return 0, nil
	} else if err := c.ready(); err != nil {
		return 0, err
	}
	return c.reps[c.at], nil
}

// take passes the next entry, which must have the given levels.
func (c *columnReader) take(rep, def uint8) error {
	if err := c.ready(); err != nil {
		return err
	} else if c.reps[c.at] != rep || c.defs[c.at] != def {
		return c.failure(errLevels)
	}
	c.at++
	if rep == 0 {
		c.begun++
	}
	return nil
}

// skipThrough passes what is left of the first rows of the group, and counts the entries against most.
func (c *columnReader) skipThrough(rows int64, most *int) error {
	for ; *most >= 0; *most-- {
		rep, err := c.nextRep()
		if err != nil || rep == 0 && c.begun == rows {
			return err
		} else if err := c.ready(); err != nil {
			return err
		}
		def := c.defs[c.at]
		if err := c.take(rep, def); err != nil {
			return err
		}
		if def == c.from.def {
			if _, err := c.values.next(); err != nil {
				return c.failure(err)
			}
		}
	}
	return nil
}

func (c *columnReader) nextPage() error {
	var h pageHeader
	if c.headers.at == c.headers.end {
		return errors.New("its pages hold fewer values than it claims")
	} else if err := c.headers.parse(h.parse); err != nil {
		return readError{fmt.Errorf("%w, in column %s", err, c.path)}
	}
	offset, wasFirst := c.headers.at, c.isFirstPage
	if int64(h.size) > c.headers.end-offset {
		return errors.New("a page runs past the column's end")
	}
	c.headers.seek(offset+int64(h.size), c.headers.end)
	c.isFirstPage = false
	switch {
	case h.kind == pageDictionary:
		if !wasFirst || h.encoding != encodingPlain && h.encoding != encodingPlainDictionary {
			return errors.New("a dictionary is out of place, or not plain")
		} else if err := c.source.read(&c.dictionary, offset, &h, c.codec); err != nil {
			return err
		}
		return c.readers.coded.load(c.dictionary.body, h.count, c.from.physical, c.width)
	case h.count == 0 || h.kind != pageData && h.kind != pageDataV2:
		return nil
	case int64(h.count) > c.inChunk:
		return errors.New("its pages hold more values than it claims")
	}
	if err := c.source.read(&c.page, offset, &h, c.codec); err != nil {
		return err
	}
	values, err := c.startLevels(&h)
	if err == nil {
		c.values, err = c.readers.start(h.encoding, c.from.physical, c.width, values, h.count)
	}
	c.inPage, c.inChunk = h.count, c.inChunk-int64(h.count)
	return err
}

// startLevels returns the part of the page that holds its values.
func (c *columnReader) startLevels(h *pageHeader) ([]byte, error) {
	body := c.page.body
	if h.kind == pageDataV2 {
		end := len(body) - h.repBytes - h.defBytes
		c.repLevel.start(body[end:][:h.repBytes], false)
		c.defLevel.start(body[end+h.repBytes:], false)
		return body[:end], nil
	}
	body, err := c.repLevel.startFirstVersion(body, h.repEncoding, h.count)
	if err != nil {
		return nil, err
	}
	return c.defLevel.startFirstVersion(body, h.defEncoding, h.count)
}
