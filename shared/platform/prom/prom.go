// Package prom is port.Metrics for Prometheus.
package prom

import (
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"sluice/shared/port"
)

// Metrics registers each metric when it is first reported.
type Metrics struct {
	*prometheus.Registry
	vectors sync.Map // by port.Metric
}

// New starts with the Go runtime's and the process's own metrics.
func New() *Metrics {
	m := &Metrics{Registry: prometheus.NewRegistry()}
	m.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

var capital = regexp.MustCompile(`[A-Z]`)

// Name spells a metric as Prometheus does. A counter's name adds _total.
func Name(metric port.Metric) string {
	return "sluice" + strings.ToLower(capital.ReplaceAllString(string(metric), "_$0"))
}

func vector[V prometheus.Collector](m *Metrics, metric port.Metric, create func() V) V {
	found, ok := m.vectors.Load(metric)
	if !ok {
		if found, ok = m.vectors.LoadOrStore(metric, create()); !ok {
			m.MustRegister(found.(V))
		}
	}
	return found.(V)
}

func (m *Metrics) Count(metric port.Metric, tenant string, n int) {
	vector(m, metric, func() *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: Name(metric) + "_total", Help: string(metric)}, []string{"tenant"})
	}).WithLabelValues(tenant).Add(float64(n))
}

func (m *Metrics) Gauge(metric port.Metric, tenant string, value float64) {
	vector(m, metric, func() *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: Name(metric), Help: string(metric)}, []string{"tenant"})
	}).WithLabelValues(tenant).Set(value)
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler { return promhttp.HandlerFor(m, promhttp.HandlerOpts{}) }
