package dev.convene.interop.jvm;
