/** {@code convene kubernetes}, which prints the manifests for a job. */
package dev.convene.cli.kubernetes;
