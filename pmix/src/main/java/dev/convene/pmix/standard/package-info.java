/** The constants of the PMIx Standard, for Convene's own modules. */
package dev.convene.pmix.standard;
