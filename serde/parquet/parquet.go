// Package parquet reads and writes Apache Parquet files. As a message, one whole file
// is a record of many rows.
//
// Importing the package registers the format as "parquet".
package parquet

import (
	"errors"
	"io"
	"time"

	"github.com/streamserde/streamserde/internal/codec/native"
	"github.com/streamserde/streamserde/serde"
)

const magic = "PAR1"

func init() {
	serde.Register(serde.Format{
		Name:       "parquet",
		Classes:    []string{"org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe", "parquet.hive.serde.ParquetHiveSerDe"},
		ManyRows:   true,
		Properties: properties,
		Files:      &serde.FileKind{Magic: magic, Extension: ".parquet", Columns: fileColumns},
		Statement:  func(_ *serde.Table, s *serde.Statement) { s.StoredAs = "PARQUET" },
		Compile:    compile,
	})
}

type codec struct {
	settings
	root   *field   // a struct of the columns
	leaves []*field // the scalars within it, in order
	limits serde.Limits
	hive   bool
	zone   *time.Location // of the writer of a file that names none, or nil
}

func compile(table *serde.Table) (serde.Codec, error) {
	c := &codec{limits: table.Limits.WithDefaults(), hive: table.Mode == serde.Hive, zone: table.Timezone}
	var settingsErr error
	c.settings, settingsErr = readSettings(table)
	if err := errors.Join(settingsErr, c.plan(table)); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *codec) NewDecoder() serde.Decoder { return &decoder{codec: c} }

func (c *codec) NewEncoder() (serde.Encoder, error) {
	if c.unwritable != nil {
		return nil, c.unwritable
	}
	return native.WholeFiles(newEncoder(c)), nil
}

func (c *codec) NewFileEncoder() (serde.Encoder, error) {
	if c.unwritable != nil {
		return nil, c.unwritable
	}
	return newEncoder(c), nil
}

func (c *codec) OpenFile(file *io.SectionReader) (serde.RowReader, error) {
	r, err := c.open(&pageSource{file: file, budget: max(pageBudget, 4*int64(c.limits.RecordBytes))})
	if err != nil {
		return nil, err
	}
	return r, nil
}

func fileColumns(file *io.SectionReader) ([]serde.Field, error) {
	f, err := readFooter(file, serde.Limits{}.WithDefaults().Nesting)
	if err != nil {
		return nil, err
	}
	return f.root.hiveType().Fields, nil
}
