#!/bin/bash
# Builds the tiny guest from Debian's packages into the folder $1: vmlinuz, initrd and the SSH key `key`.
set -euo pipefail
out=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

kernel=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
apt-get -qq -o APT::Sandbox::User=root download "$kernel" busybox-static dropbear-bin libtomcrypt1 libtommath1 qemu-guest-agent
for package in *.deb; do dpkg-deb -x "$package" unpacked; done

mkdir -p root/{bin,dev,etc/dropbear,etc/acpi/PWRF,mnt,modules,proc,root/.ssh,run,sbin,sys,tmp,usr/bin,usr/sbin,var/log,var/run}
chmod 1777 root/tmp
for name in busybox dropbear qemu-ga; do
  cp "$(find unpacked -type f -path "*bin/$name")" root/bin/
done
# Whatever was not downloaded is on this machine already, because QEMU needs it too.
LD_LIBRARY_PATH=$work/unpacked/usr/lib/x86_64-linux-gnu ldd root/bin/dropbear root/bin/qemu-ga |
  grep -oP '\s\K/\S+' | sort -u | while read -r library; do
    install -D "$library" "root${library#"$work/unpacked"}"
  done

# In the order in which they load. One that is missing is built into the kernel.
number=10
for name in virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover net_failover \
  virtio_net virtio_blk virtio_console evdev button cdrom isofs; do
  number=$((number + 1))
  find unpacked -name "$name.ko" -exec cp {} "root/modules/$number-$name.ko" \;
done

ssh-keygen -q -t ed25519 -N '' -C lab -f "$out/key"
cp "$out/key.pub" root/root/.ssh/authorized_keys
echo 'root:x:0:0:root:/root:/bin/sh' >root/etc/passwd
echo 'root:x:0:' >root/etc/group

cat >root/etc/dhcp <<'END'
#!/bin/sh
if [ "$1" = bound ]; then ip address add "$ip/$mask" dev "$interface"; fi
END
cat >root/etc/acpi/PWRF/00000080 <<'END'
#!/bin/sh
poweroff -f
END
cat >root/init <<'END'
#!/bin/busybox sh
/bin/busybox mount -t proc proc /proc
/bin/busybox --install -s
export PATH=/bin:/sbin:/usr/bin:/usr/sbin
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
for module in /modules/*; do insmod "$module"; done
ip link set lo up
ip link set eth0 up
acpid
dropbear -R -s
udhcpc -i eth0 -s /etc/dhcp -T 1 -t 60 -b
for port in /dev/vport*p1; do
  if [ -e "$port" ]; then qemu-ga --daemonize --path "$port" --statedir /run; fi
done
while true; do sleep 3600; done
END
chmod +x root/init root/etc/dhcp root/etc/acpi/PWRF/00000080
chmod -R go-w root/root

cp unpacked/boot/vmlinuz-* "$out/vmlinuz"
# Not compressed: under emulation, unpacking would cost more than reading.
(cd root && find . | cpio --quiet -o -H newc -R 0:0) >"$out/initrd"
