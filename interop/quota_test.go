package interop_test

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/IBM/sarama"
)

// The backlog comes in one fetch, and takes far longer to write than a transaction or a stop may.
// The quota holds for every streamserde on the broker, so the test runs alone.
func TestUnderAProducerQuota(t *testing.T) {
	k := newKafka(t)
	k.create("raw", 16, "compression.type=zstd")
	name := ""
	for range 40 {
		name += rand.Text()
	}
	messages := make([]message, 8000)
	for i := range messages {
		messages[i] = message{Partition: int32(i % 16), Value: fmt.Appendf(nil, "%d,%s", i, name)}
	}
	k.produce("raw", messages...)

	client := []sarama.QuotaEntityComponent{{EntityType: sarama.QuotaEntityClientID, MatchType: sarama.QuotaMatchExact, Name: "streamserde"}}
	must(t, k.admin.AlterClientQuotas(client, sarama.ClientQuotasOp{Key: "producer_byte_rate", Value: 75_000}, false))
	defer func() {
		must(t, k.admin.AlterClientQuotas(client, sarama.ClientQuotasOp{Key: "producer_byte_rate", Remove: true}, false))
	}()

	for _, delivery := range []string{"exactly_once", "at_least_once"} {
		t.Run(delivery, func(t *testing.T) {
			k := k.in(t)
			k.create(delivery, 16, "max.message.bytes=1500") // a row to a batch, which cannot compress
			committed := func() (sum int64) {
				for _, offset := range k.committed(delivery, "raw") {
					sum += offset
				}
				return sum
			}
			body := strings.Replace(usersToJSON, "topic: json", "topic: "+delivery, 1)
			p := start(t, binary, "run", "-c", k.config(delivery, "  delivery: "+delivery+"\n"+body))
			p.await("word of the quota, or of a stall", func() bool { return strings.Contains(p.output(), "WARN") })
			before := committed()
			p.await("a commit under the quota", func() bool { return committed() > before || strings.Count(p.output(), "reading partition") > 16 })
			p.terminate()
			if output := p.output(); !strings.Contains(output, "producer_byte_rate") || strings.Count(output, "WARN") != strings.Count(output, "throttling") {
				t.Error("want a warning of the throttling, and no other")
			}
			if n := committed(); n == 0 || n == int64(len(messages)) {
				t.Errorf("%d messages are committed, want some and not all", n)
			}
		})
	}

	t.Run("load", func(t *testing.T) {
		k := k.in(t)
		k.create("loaded", 1)
		noise := make([]byte, 6<<20)
		rand.Read(noise)
		var text []byte
		for chunk := range slices.Chunk(noise, 750) {
			text = fmt.Appendf(text, "1,%s\n", base64.StdEncoding.EncodeToString(chunk))
		}
		file := filepath.Join(t.TempDir(), "users.txt")
		must(t, os.WriteFile(file, text, 0o600))
		config := k.config("load", "  delivery: exactly_once\n"+usersToJSON)
		p := start(t, binary, "load", "-c", config, "--topic", k.prefix+"loaded", "--checkpoint", file+".checkpoint", file)
		p.await("a commit", func() bool {
			saved, _ := os.ReadFile(file + ".checkpoint") // it may be yet to come
			return regexp.MustCompile(`"messages": ?[1-9]`).Match(saved)
		})
	})
}
