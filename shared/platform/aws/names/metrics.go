package names

// Each port.Metric is published under its own name in MetricNamespace, with DimensionStage alone (the whole
// stage) and, where it concerns a tenant, again with DimensionStage and DimensionTenant.
const (
	MetricNamespace = "Sluice"
	DimensionStage  = "Stage"
	DimensionTenant = "Tenant"
)
