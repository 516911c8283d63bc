//go:build unix

package bench

import (
	"io"
	"testing"

	"github.com/streamserde/streamserde/internal/config"
	"github.com/streamserde/streamserde/internal/expr"
	"github.com/streamserde/streamserde/internal/table"
	"github.com/streamserde/streamserde/pipeline"
	"github.com/streamserde/streamserde/serde"
	_ "github.com/streamserde/streamserde/serde/avro"
)

func BenchmarkTextToAvro(b *testing.B) {
	cfg, err := config.Load("tables.yaml")
	check(b, err)
	for _, w := range workloads(b) {
		b.Run(w.name, func(b *testing.B) {
			from := cfg.Table(w.name)
			to, err := table.Compile(table.Definition{Table: serde.Table{Name: w.name, Columns: from.Definition().Columns, SerDe: "avro"}})
			check(b, err)
			conversion, err := pipeline.NewConversion(from, to, expr.Options{})
			check(b, err)
			input := w.generate(b)
			var avro, json meter
			for b.Loop() {
				avro.run(b, func() { convert(b, conversion, input, io.Discard) })
				json.run(b, func() { convert(b, w.decode, input, io.Discard) })
			}
			avro.report(b)
			b.ReportMetric(float64(avro.cpu)/float64(json.cpu), "of-json")
		})
	}
}
