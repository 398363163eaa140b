/**
 * The Java PMIx client. Start from {@link dev.convene.pmix.Pmix}: it joins the job that launched
 * this process, under Convene or any launcher built on OpenPMIx, with no native code.
 */
package dev.convene.pmix;
