<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.convene</groupId>
    <artifactId>convene</artifactId>
    <version>${revision}</version>
  </parent>

  <artifactId>convene-mpi</artifactId>
  <description>The Java API of Open MPI, over Convene's communicators.</description>

  <properties>
    <api.absent>false</api.absent>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.convene</groupId>
      <artifactId>convene-comm</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
