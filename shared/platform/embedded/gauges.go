package embedded

import "github.com/prometheus/client_golang/prometheus"

// These are what CloudWatch has of its own on AWS.
var (
	queueMessages = prometheus.NewDesc("sluice_queue_messages", "Messages in a queue.", []string{"owner", "function", "state"}, nil)
	streamLag     = prometheus.NewDesc("sluice_stream_lag_records", "Records that a stream function has yet to handle.", []string{"function"}, nil)
)

// Describe implements prometheus.Collector.
func (e *Engine) Describe(to chan<- *prometheus.Desc) {
	to <- queueMessages
	to <- streamLag
}

// Collect implements prometheus.Collector.
func (e *Engine) Collect(to chan<- prometheus.Metric) {
	var gauges []prometheus.Metric
	add := func(desc *prometheus.Desc, value float64, labels ...string) {
		gauges = append(gauges, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
	}
	e.stream.mu.Lock()
	for _, r := range e.stream.readers {
		add(streamLag, float64(e.stream.durable-r.position), r.Name)
	}
	e.stream.mu.Unlock()
	e.queues.mu.Lock()
	for name, q := range e.queues.byName {
		add(queueMessages, float64(q.waiting), name.Owner, name.Function, "waiting")
		add(queueMessages, float64(q.inFlight), name.Owner, name.Function, "in_flight")
		add(queueMessages, float64(len(q.dead)), name.Owner, name.Function, "dead")
	}
	e.queues.mu.Unlock()
	for _, gauge := range gauges {
		to <- gauge
	}
}
