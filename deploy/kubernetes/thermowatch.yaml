# Needs Kubernetes 1.28 or later, the ConfigMap `thermowatch` with plant.toml, and the Secret `thermowatch` with
# mqtt-password. Each pod watches its own share of the assets, and keeps their state on its own volume.
apiVersion: v1
kind: Service
metadata:
  name: thermowatch
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a pod that has lost its broker must still be scraped
  selector:
    app.kubernetes.io/name: thermowatch
  ports:
    - { name: http, port: 9873, targetPort: http }
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: thermowatch
spec:
  serviceName: thermowatch
  replicas: 2 # change SHARDS with it
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app.kubernetes.io/name: thermowatch
  template:
    metadata:
      labels:
        app.kubernetes.io/name: thermowatch
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60 # for the last checkpoint
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: thermowatch
          image: registry.example/thermowatch:0.1.0 # build deploy/Dockerfile, and name your own registry
          args: [run, /plant/plant.toml, --shard, "$(SHARD)/$(SHARDS)", --listen, "0.0.0.0:9873"]
          env:
            - name: SHARDS
              value: "2"
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['apps.kubernetes.io/pod-index']
            - name: THERMOWATCH_MQTT_PASSWORD
              valueFrom:
                secretKeyRef: { name: thermowatch, key: mqtt-password }
          ports:
            - { name: http, containerPort: 9873 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 250m, memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: plant, mountPath: /plant/plant.toml, subPath: plant.toml, readOnly: true }
            - { name: state, mountPath: /plant/state }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: plant
          configMap: { name: thermowatch }
        - name: tmp
          emptyDir: { sizeLimit: 256Mi }
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 2Gi }
