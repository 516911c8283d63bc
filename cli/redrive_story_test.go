package cli

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/streamserde/streamserde/internal/testkit/kafkatest"
)

func TestSpoiltFeedShowsInTheMetricsAndIsWholeAfterARedrive(t *testing.T) {
	f := newRedriveRig(t)
	f.top = `metrics: {listen: "127.0.0.1:0"}`
	var numbers []int
	write := func(from, to int) {
		for n := from; n < to; n++ {
			f.Write("in", int32(n%2), fmt.Sprint(n))
			numbers = append(numbers, n)
		}
	}

	write(0, 200) // the feed outgrows its column at 128
	run := f.start("tinyint", "run")
	run.log.Await("reading partition")
	url := "http://" + regexp.MustCompile(`listen=(\S+)`).FindStringSubmatch(run.log.String())[1] + "/metrics"
	kafkatest.Await(t, "the dead letters to show in the metrics", func() bool {
		response, err := http.Get(url)
		kafkatest.Must(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		kafkatest.Must(t, err)
		return strings.Contains(string(page), `streamserde_bad_records_total{column="n",kind="value",pipeline="p"} 72`+"\n")
	})
	kafkatest.Must(t, run.Process.Signal(syscall.SIGTERM))
	run.wantExit(0)

	run = f.start("int", "run")
	write(200, 300)
	f.start("int", "redrive", "-p", "p").wantExit(0, "redriven: 72 (rows: 72)", "still failing: 0")
	f.start("int", "redrive", "-p", "p").wantExit(0, "redriven: 0")
	kafkatest.Await(t, "the new rows", func() bool { return f.Committed("g", "in", 0)+f.Committed("g", "in", 1) == 300 })
	kafkatest.Must(t, run.Process.Signal(syscall.SIGTERM))
	run.wantExit(0)
	f.wantRows("out", numbers...)
}
