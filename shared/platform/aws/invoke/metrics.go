package invoke

import (
	"encoding/json"
	"io"
	"log/slog"
	"sync"
	"time"

	"sluice/shared/platform/aws/names"
	"sluice/shared/port"
)

// metrics is port.Metrics in CloudWatch's embedded metric format: a log line for each tenant and invocation.
type metrics struct {
	stage names.Stage
	out   *json.Encoder

	mu       sync.Mutex
	byTenant map[string]map[port.Metric]float64
}

func newMetrics(stage names.Stage, out io.Writer) *metrics {
	return &metrics{stage: stage, out: json.NewEncoder(out), byTenant: map[string]map[port.Metric]float64{}}
}

// Count implements port.Metrics.
func (m *metrics) Count(metric port.Metric, tenant string, n int) {
	if n == 0 {
		return // CloudWatch bills each metric that it is sent
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.of(tenant)[metric] += float64(n)
}

// Gauge implements port.Metrics.
func (m *metrics) Gauge(metric port.Metric, tenant string, value float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.of(tenant)[metric] = value
}

func (m *metrics) of(tenant string) map[port.Metric]float64 {
	if m.byTenant[tenant] == nil {
		m.byTenant[tenant] = map[port.Metric]float64{}
	}
	return m.byTenant[tenant]
}

func (m *metrics) flush() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for tenant, values := range m.byTenant {
		if err := m.out.Encode(m.line(tenant, values)); err != nil {
			slog.Warn("metrics were dropped", "error", err)
		}
	}
	clear(m.byTenant)
}

func (m *metrics) line(tenant string, values map[port.Metric]float64) map[string]any {
	type object = map[string]any
	line := object{names.DimensionStage: m.stage}
	dimensions := [][]string{{names.DimensionStage}}
	if tenant != "" {
		line[names.DimensionTenant] = tenant
		dimensions = append(dimensions, []string{names.DimensionStage, names.DimensionTenant})
	}
	var definitions []object
	for metric, value := range values {
		line[string(metric)] = value
		definitions = append(definitions, object{"Name": metric})
	}
	line["_aws"] = object{
		"Timestamp":         time.Now().UnixMilli(),
		"CloudWatchMetrics": []object{{"Namespace": names.MetricNamespace, "Dimensions": dimensions, "Metrics": definitions}},
	}
	return line
}
