/** How the exact dialects differ from Convene's own rules, as data. */
package dev.convene.runtime.plan.dialect;
