package pipeline

import (
	"errors"
	"io"

	"github.com/streamserde/streamserde/internal/storage"
	"github.com/streamserde/streamserde/serde"
)

// container returns the table's codec if files are its business, and not a framing's.
func (t *Table) container() serde.Container {
	if t.framing.messages != nil {
		return nil
	}
	container, _ := t.codec.(serde.Container)
	return container
}

// FileMagic returns the bytes that the source's files begin with, if they are containers
// of rows. Such a file is best given as an [*io.SectionReader]: any other reader is copied
// to a temporary file first. Its rows' numbers stand in for line numbers.
func (c *Conversion) FileMagic() string {
	if c.from.container() == nil || c.from.format.Files == nil {
		return ""
	}
	return c.from.format.Files.Magic
}

// A containerFile takes the places of both the splitter and the decoder, so that the rest of
// the chain treats each row as a record, with no bytes.
type containerFile struct {
	container serde.Container
	in        io.Reader
	rows      serde.RowReader // nil until the file is opened
	release   func()          // of a temporary copy
	row       serde.Row
}

func (c *containerFile) Reset(in io.Reader) {
	c.close()
	c.in = in
}

func (c *containerFile) close() {
	if c.release != nil {
		c.release()
	}
	c.in, c.rows, c.release = nil, nil, nil
}

func (c *containerFile) open() (err error) {
	section, isSection := c.in.(*io.SectionReader)
	if !isSection {
		if section, c.release, err = storage.Spool(c.in); err != nil {
			return err
		}
	}
	if section.Size() == 0 {
		return errEmptyFile
	}
	if c.rows, err = c.container.OpenFile(section); err != nil {
		return errors.New(err.Error()) // whatever it wraps, it is neither one bad record nor the end
	}
	return nil
}

// Hive leaves such a file for a bucket with no rows.
var errEmptyFile = errors.New("the file has no bytes, and so no rows")

func (c *containerFile) Next() (record, end []byte, err error) {
	if c.in == nil {
		return nil, nil, io.EOF
	}
	if c.rows == nil {
		err = c.open()
	}
	if err == nil {
		c.row.Reset()
		err = c.rows.ReadRow(&c.row)
	}
	if err != nil && !isBadRecord(err) {
		c.close()
	}
	return nil, nil, err
}

func (c *containerFile) Decode(_ []byte, rows *serde.Rows) error {
	added := rows.Add()
	*added, c.row = c.row, *added
	return nil
}
